"""Loads operators.cpp as it was and as ported, and the ported module.cpp, and prints what differs."""

import itertools
import re

import torch

import module

torch.ops.load_library("./before.so")
torch.ops.load_library("./after.so")
DTYPES = [torch.float32, torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.uint8, torch.bool]
LAYOUTS = {
    "rows": lambda values: values.view(3, 4),
    "transposed": lambda values: values.view(4, 3).t(),
    "permuted": lambda values: values.view(2, 3, 2).permute(2, 0, 1),
    "number": lambda values: values[7],
}


def inputs_for(dtypes, layouts):
    values = [torch.arange(12) * 0.7 + 0.3, torch.arange(12).flip(0) * 0.5]
    return [LAYOUTS[name](v.to(dtype)) for v, dtype, name in zip(values, dtypes, layouts)]


def outcome(space, index, dtypes, layouts):
    inputs = inputs_for(dtypes, layouts)
    try:
        result = space.run(index, *inputs)
    except (RuntimeError, IndexError, ValueError) as error:
        return "raises", str(error).split(", but got false")[0], type(error)
    shared = [result.untyped_storage() is x.untyped_storage() for x in inputs]
    return [(x.dtype, x.stride(), repr(x.tolist())) for x in [result, *inputs]], shared


def gradients(space, index, dtypes, layouts):
    leaves = [x.requires_grad_(x.is_floating_point()) for x in inputs_for(dtypes, layouts)]
    try:
        result = space.run(index, *[x.clone() for x in leaves])
        result.backward((torch.arange(result.numel()) * 0.37 + 0.11).view(result.shape).to(result.dtype))
    except (RuntimeError, IndexError, ValueError):
        return None
    return [x.grad is None or repr(x.grad.tolist()) for x in leaves]


for index, name in enumerate(re.findall(r"^ +CASE\((\w+)", open("operators.cpp").read(), re.M)):
    accepted = 0
    for dtypes in itertools.product(DTYPES, [torch.float32, torch.int32, torch.bool]):
        for layouts in [*zip(LAYOUTS, LAYOUTS), ("transposed", "rows"), ("rows", "number")]:
            before, after = (outcome(s, index, dtypes, layouts) for s in (torch.ops.before, torch.ops.after))
            accepted += before[0] != "raises"
            if before[0] == after[0] == "raises":
                # PyTorch's own errors lose their words and their class at the stable ABI.
                same = not name.startswith("message") or (before[1] in after[1] and before[2] is after[2])
            else:
                before, after = ((o, gradients(s, index, dtypes, layouts)) for o, s in [(before, torch.ops.before), (after, torch.ops.after)])
                same = before == after
            if not same:
                print(name, dtypes, layouts, before, after)
    assert accepted, name

x, out = torch.arange(3.0), torch.zeros(3)
for operator in (torch.ops.after.inferred_17, torch.ops.after.unmarked_20):
    operator(x, out.zero_(), 0.5, None)
    assert out.tolist() == [0, 0.5, 1]
    assert [a.alias_info is not None and a.alias_info.is_write for a in operator.default._schema.arguments] == [False, True, False, False]
assert torch.ops.after.without_tensors_19([3]).tolist() == [1, 2, 3]
assert torch.ops.after.run(5, x.requires_grad_(), x).grad_fn is not None

assert module.shift(x).tolist() == [0.5, 1.5, 2.5] and module.shift(x).grad_fn is not None
assert module.shift(by=2, out=out, x=x.detach()) is out and out.tolist() == [2, 3, 4]
assert "Adds a number." in module.shift.__doc__
assert module.same([x])[0] is x and module.nothing() is None
assert module.zeros(x.shape, torch.int8).tolist() == [0, 0, 0] and module.dtype(module.zeros([], torch.int8)) is torch.int8
for arguments, error in [((x, -1), ValueError), ((None,), TypeError), ((1.0,), TypeError)]:
    try:
        module.shift(*arguments)
        print(arguments, "did not raise")
    except error:
        pass
print("compared")

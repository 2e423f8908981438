"""Makes one call, forward and backward, with some of its tensors in other layouts."""

from __future__ import annotations

import collections
import contextlib
import copy
import ctypes
import dataclasses
import os
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from . import loading

SEED = 580327
DEEPEST = 6
libc = ctypes.CDLL(None)
SEQUENCES = (list, tuple, set, frozenset, collections.deque)
ARGUMENT, HELD, GRADIENT, RESULT = "argument", "held", "gradient", "result"


class FakeMismatch(Exception):
    pass


class Identity(torch.autograd.Function):  # type: ignore[misc]
    forward = staticmethod(lambda context, tensor: tensor.data)
    backward = staticmethod(lambda context, gradient: gradient)


@dataclasses.dataclass
class Layout:
    strides: Sequence[int]
    offset: int = 0
    repeated: Sequence[int] = ()  # the dimensions along which the first values are repeated


@dataclasses.dataclass
class Call:
    function: Any
    positional: dict[str, Any]
    keywords: dict[str, Any]
    contexts: Sequence[Any] = ()
    isolated: bool = False  # as between layouts, where its arguments must not depend on each other


def load_call(path: str) -> Call:
    """`path` lacks the endings of the call's two files."""
    record = loading.read_record(path)
    loading.enter(record)
    function = loading.load_function(record)
    torch.set_default_dtype(getattr(torch, record["dtype"]))
    contexts = [torch.autocast(kind, getattr(torch, dtype)) for kind, dtype in record["autocast"]]
    positional, keywords = torch.load(path + ".pt", weights_only=False)
    torch.set_grad_enabled(record["gradients"])
    return Call(function, positional, keywords, contexts)


def span_of(sizes: Sequence[int], strides: Sequence[int]) -> int:
    return 1 + sum((n - 1) * step for n, step in zip(sizes, strides)) if all(sizes) else 0


def alike(old: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    new = values.detach().requires_grad_(old.requires_grad)
    if isinstance(old, torch.nn.Parameter):
        new = torch.nn.Parameter(new, old.requires_grad)
    new.__dict__.update(old.__dict__)
    return new


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    """With a storage of its own, and the same place in it."""
    return alike(tensor, copy.deepcopy(tensor.detach()))


def as_computed(leaf: torch.Tensor) -> torch.Tensor:
    """The same memory as the result of an operation, since a leaf may not be changed in place."""
    if type(leaf) is not torch.Tensor or not (leaf.requires_grad and torch.is_grad_enabled()):
        return leaf
    result = Identity.apply(leaf)
    result.__dict__.update(leaf.__dict__)
    return result


def lay_out(tensor: torch.Tensor, layout: Layout) -> torch.Tensor:
    """The gaps, and some room behind, hold other values of the tensor: a misread one is valid."""
    values, count = tensor.detach(), tensor.numel()
    length = layout.offset + 2 * max(count, span_of(tensor.shape, layout.strides))
    others = values.flatten().roll(count // 3 + 1).repeat(length // count + 1)
    result = target = others.as_strided(tensor.shape, layout.strides, layout.offset)
    for dim in layout.repeated:
        values = values.narrow(dim, 0, 1)
        target = target if layout.strides[dim] else target.narrow(dim, 0, 1)
    target.copy_(values)
    return alike(tensor, result)


def is_plain(value: Any) -> bool:
    plain = type(value) in (torch.Tensor, torch.nn.Parameter) and value.layout == torch.strided
    return plain and not (value.is_quantized or value.is_nested or value.is_complex())


def replace(label: str, value: Any, change: Callable[[str, Any], Any]) -> Any:
    if is_plain(value):
        return change(label, value)
    if type(value) is dict:
        return {key: replace(f"{label}[{key!r}]", item, change) for key, item in value.items()}
    if type(value) in (list, tuple) or (isinstance(value, tuple) and hasattr(value, "_make")):
        make = getattr(value, "_make", type(value))
        return make(replace(f"{label}[{i}]", item, change) for i, item in enumerate(value))
    return value


def leaves(label: str, value: Any, within: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """A container or an object is followed by what it holds."""
    yield label, value
    if isinstance(value, dict):
        items = [(f"{label}[{key!r:.40}]", item) for key, item in value.items()]
    elif isinstance(value, SEQUENCES):
        items = [(f"{label}[{i}]", item) for i, item in enumerate(value)]
    elif is_object(value):
        items = [(f"{label}.{key}", item) for key, item in vars(value).items()]
    else:
        return
    if id(value) not in within and len(within) < DEEPEST:
        for name, item in items:
            yield from leaves(name, item, (*within, id(value)))


def is_object(value: Any) -> bool:
    opaque = isinstance(value, (torch.Tensor, type, type(os), type(is_object)))
    return not opaque and bool(getattr(value, "__dict__", None))


def reseed() -> None:
    torch.default_generator.manual_seed(SEED)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(SEED)
    random.seed(SEED)
    libc.srand(SEED)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(SEED)


def run(
    call: Call, layouts: dict[str, Layout], prepare: Callable[[Any], Any] = lambda tensor: tensor
) -> Iterator[tuple[str, str, Any]]:
    """Yields the role, label and value of all that the call leaves, each before it can change."""
    labels: dict[int, str] = {}  # A tensor that is passed twice goes by its first name.
    made: dict[str, torch.Tensor] = {}
    arguments: dict[str, torch.Tensor] = {}

    def arrange(label: str, tensor: torch.Tensor) -> torch.Tensor:
        label = labels.setdefault(id(tensor), label)
        if label not in made:
            tensor = prepare(copy_of(tensor) if call.isolated else tensor)
            made[label] = lay_out(tensor, layouts[label]) if label in layouts else tensor
            arguments[label] = as_computed(made[label]) if call.isolated else made[label]
        return arguments[label]

    positional = {name: replace(name, value, arrange) for name, value in call.positional.items()}
    keywords = {name: replace(name, value, arrange) for name, value in call.keywords.items()}
    expanded = {n: made[n].clone() for n in made.keys() & layouts.keys() if layouts[n].repeated}
    tracked = filter(is_tracked, arguments.values() if call.isolated else ())
    before = {id(tensor): (tensor.grad_fn, copy_of(tensor)) for tensor in tracked}
    reseed()
    with contextlib.ExitStack() as stack:
        for context in call.contexts:
            stack.enter_context(context)
        result = call.function(*positional.values(), **keywords)
    held = [pair for item in {**positional, **keywords}.items() for pair in leaves(*item)]
    results = list(leaves("the result", result))
    outputs = {id(value): (name, value) for name, value in results if is_tracked(value)}
    for name, value in held:
        # A kernel that writes there behind autograd's back only saves memory, and may do without
        # for another layout.
        if outputs and id(value) in before and before[id(value)][0] is value.grad_fn:
            value = before[id(value)][1]
        yield ARGUMENT if name in arguments else HELD, name, value
    yield from ((RESULT, name, value) for name, value in results)

    gradients: list[torch.Tensor] = []
    for name, output in outputs.values():
        label = f"the gradient of {name}"
        source = torch.Generator().manual_seed(SEED + len(gradients))
        gradient = prepare(torch.randn(output.shape, generator=source).to(output).detach())
        gradients.append(lay_out(gradient, layouts[label]) if label in layouts else gradient)
        yield GRADIENT, label, gradients[-1]
    if outputs:
        torch.autograd.backward([output for _, output in outputs.values()], gradients)
        for name, value in held:
            leaf = made.get(name, value)
            if is_tracked(leaf) and leaf.is_leaf:
                yield RESULT, f"the gradient of {name}", leaf.grad
    for name, values in expanded.items():
        if not is_equal(values, made[name]):
            raise ValueError(f"it writes to {name}, which therefore cannot be expanded")


def is_equal(a: torch.Tensor, b: torch.Tensor) -> bool:
    return bool(((a == b) | ((a != a) & (b != b))).all())


def is_tracked(value: Any) -> bool:
    return is_plain(value) and value.requires_grad


def untracked(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach()


def is_custom(operator: Any) -> bool:
    return not name_of(operator).startswith(("aten::", "prim", "profiler::", "c10d", "_c10d"))


def name_of(operator: Any) -> str:
    return str(getattr(operator, "overloadpacket", operator)._qualified_op_name)


def compare_with_fake(operator: Any, run_it: Callable[..., Any], real: Any, *inputs: Any) -> None:
    from torch._subclasses.fake_tensor import FakeTensorMode

    try:
        if not torch._C._dispatch_has_kernel_for_dispatch_key(name_of(operator), "Meta"):
            return
        mode = FakeTensorMode()
        args, kwargs = replace("", inputs, lambda _, tensor: mode.from_tensor(tensor.detach()))
        with mode:
            fake = run_it(operator, *args, **kwargs)
    except Exception:  # It has no fake kernel, or one whose sizes depend on the values.
        return
    for (label, a), (_, b) in zip(leaves("the result", real), leaves("", fake)):
        if is_plain(a) and a.numel() and a.shape == getattr(b, "shape", None):
            if any(n > 1 and x != y for n, x, y in zip(a.shape, a.stride(), b.stride())):
                raise FakeMismatch(
                    f"{label} of {name_of(operator)} has strides {list(a.stride())}, "
                    f"and its fake kernel says {list(b.stride())}"
                )


@contextlib.contextmanager
def patched(owner: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, wrap(original))
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def checking_fakes() -> Iterator[None]:
    def wrap(original: Any) -> Any:
        def checked(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
            result = original(operator, *args, **kwargs)
            if is_custom(operator) and any(is_plain(item) for _, item in leaves("", result)):
                compare_with_fake(operator, original, result, args, kwargs)
            return result

        return checked

    with patched(torch._ops.OpOverload, "__call__", wrap):
        with patched(torch._ops.OpOverloadPacket, "__call__", wrap):
            yield


def results(path: str, layouts: dict[str, Layout], backward: bool = True) -> dict[str, Any]:
    """For the script that shows a difference again."""
    with checking_fakes():
        call = dataclasses.replace(load_call(path), isolated=True)
        seen = run(call, layouts, (lambda tensor: tensor) if backward else untracked)
        return {name: alike(v, v.clone()) if is_plain(v) else v for _, name, v in seen}

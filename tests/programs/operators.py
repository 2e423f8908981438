"""Checks rows of the operator table on real PyTorch. Each argument is "kind name name..."."""

import sys
from collections.abc import Callable

import torch

Tensor = torch.Tensor
INDEX = torch.zeros(2, dtype=torch.long)
SHAPE = ((4, 3),)

# What a name takes after its tensor, where that is something.
ARGUMENTS: dict[str, Callable[[Tensor], tuple]] = {
    "add sub mul div pow clamp clamp_min clamp_max eq ne lt le gt ge full_like": lambda x: (1,),
    "maximum minimum logical_and logical_or type_as view_as expand_as reshape_as": lambda x: (x,),
    "atan2 fmod remainder true_divide floor_divide logical_xor": lambda x: (x,),
    "addcmul addcdiv lerp": lambda x: (x, x),
    "clip flip amax amin logsumexp argmax argmin cumprod cummax cummin": lambda x: (0,),
    "topk repeat_interleave": lambda x: (2, 0),
    "sum mean prod softmax log_softmax cumsum unsqueeze unbind": lambda x: (0,),
    "randint_like chunk split tensor_split": lambda x: (2,),
    "mm": lambda x: (x.t(),),
    "gather": lambda x: (0, torch.zeros_like(x, dtype=torch.long)),
    "index_select": lambda x: (0, INDEX),
    "repeat": lambda x: (1, 1),
    "masked_fill": lambda x: (x > 0, 1),
    "masked_select": lambda x: (x > 0,),
    "to": lambda x: (torch.float64,),
    "transpose movedim moveaxis swapaxes swapdims select": lambda x: (0, 1),
    "permute": lambda x: (1, 0),
    "narrow": lambda x: (0, 0, 2),
    "unflatten": lambda x: (0, (2, 2)),
    "split_with_sizes": lambda x: ([1, 3],),
    "view expand broadcast_to reshape new_empty new_zeros new_ones": lambda x: SHAPE,
    "new_full": lambda x: (*SHAPE, 1),
}
FACTORY_ARGUMENTS = {
    "full": (*SHAPE, 1),
    "randint": (2, *SHAPE),
    "eye": (3,),
    "scalar_tensor": (1,),
}
VECTOR_ARGUMENTS = {"linspace": (0, 1, 3), "logspace": (0, 1, 3)}
# C++ alone has these, or they need a GPU.
ELSEWHERE = (
    "toType cuda pin_memory slice expect_contiguous mutable_data_ptr const_data_ptr accessor "
    "packed_accessor packed_accessor32 packed_accessor64 generic_packed_accessor"
).split()


def transposed() -> Tensor:
    return torch.rand(3, 4).t()


def apply(name: str, x: Tensor) -> Tensor:
    rows = [make(x) for names, make in ARGUMENTS.items() if name in names.split()]
    function = getattr(Tensor, name, None) or getattr(torch, name, None)
    result = (function or getattr(torch.nn.functional, name))(x, *(rows[0] if rows else ()))
    return result[0] if isinstance(result, (list, tuple)) else result


def is_view(name: str) -> bool:
    x = transposed()
    apply(name, x).fill_(7)
    return bool((x == 7).any())


def computes_packed(name: str) -> bool:
    if name == "bmm":
        return torch.bmm(transposed()[None], torch.rand(1, 5, 3).mT).is_contiguous()
    if name == "bincount":
        return torch.bincount(torch.arange(6)[::2]).is_contiguous()
    return apply(name, transposed()).is_contiguous()


def gives_columns(name: str) -> bool:
    function = getattr(torch.linalg, name.removeprefix("linalg_"), None) or getattr(torch, name)
    count = 2 if name.endswith("solve") else 1
    results = [function(*[x] * count) for x in (torch.eye(3), torch.eye(3).t())]
    return all(result.stride() == (1, 3) for result in results)


def makes_packed(name: str) -> bool:
    if name.startswith("new_"):
        return computes_packed(name)
    return getattr(torch, name)(*FACTORY_ARGUMENTS.get(name, SHAPE)).is_contiguous()


def needs_strides(name: str) -> bool:
    for x in (transposed().to_sparse(), transposed().contiguous().to_sparse_csr()):
        try:
            apply(name, x)
        except (RuntimeError, TypeError):
            continue
        return False
    return apply(name, transposed()) is not None


CLAIMS: dict[str, Callable[[str], bool]] = {
    "factory": makes_packed,
    "vector": lambda name: getattr(torch, name)(*VECTOR_ARGUMENTS.get(name, (3,))).stride() == (1,),
    "keeps": lambda name: apply(name, transposed()).stride() == (1, 4),
    "packs": computes_packed,
    "columns": gives_columns,
    "views": is_view,
    "strided": needs_strides,
}

for row in sys.argv[1:]:
    kind, *names = row.split()
    for name in names:
        if name not in ELSEWHERE:
            print(kind, name, "holds" if CLAIMS[kind](name) else "FAILS")

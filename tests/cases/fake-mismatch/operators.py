import torch


@torch.library.custom_op("demo::doubled", mutates_args=())
def doubled(x: torch.Tensor) -> torch.Tensor:
    return x.contiguous() * 2


@doubled.register_fake
def _(x):
    return torch.empty_like(x)  # <- unsafe: the real one is contiguous


@torch.library.custom_op("demo::blank", mutates_args=())
def blank(x: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(x)


@blank.register_fake
def _(x):
    return torch.empty(x.shape, dtype=x.dtype)  # <- unsafe: the real one keeps the strides


@torch.library.custom_op("demo::agreed", mutates_args=())
def agreed(x: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(x)


@agreed.register_fake
def _(x):
    return torch.empty_like(x)

import jax.numpy as jnp
import numpy as np
import torch
import torch as th
from numpy import ones_like
from torch import empty_like, zeros_like as zeros

make = torch.rand_like


def spellings(x):
    x = x.view(3)
    a = torch.zeros_like(x)  # <- safe
    b = th.ones_like(x, dtype = th.int32)  # <- safe
    c = empty_like(x)  # <- safe
    d = zeros(x)  # <- safe
    e = make(x)  # <- safe
    f = torch.full_like(input=x, fill_value=2,)  # <- safe
    g = torch.randint_like(x, 1, 5, memory_format=None)  # <- safe
    h = torch.randn_like(  # <- safe
        x,
        dtype=torch.half,  # narrow
    )
    options = dict(dtype=torch.half)
    i = torch.zeros_like(x, **options)  # <- if-strided
    j = f"{torch.zeros_like(x)}"  # <- safe
    k = f"{torch.zeros_like(x)=}"  # <- unsafe: f-string
    return a, b, c, d, e, f, g, h, i, j, k


def given(x, chosen):
    torch.zeros_like(x, memory_format=torch.channels_last)
    torch.zeros_like(x, memory_format=chosen)
    torch.zeros_like(x, **{"memory_format": chosen})


def unclear(x, layout, **rest):
    torch.zeros_like(x.view(3), **rest)  # <- unsafe: may already carry
    torch.zeros_like(x.view(3), layout=layout)  # <- unsafe: layout
    torch.zeros_like(x, layout=torch.strided)  # <- unsafe


def others(x, torch):
    """torch.zeros_like(x) in a docstring."""
    np.zeros_like(x)
    jnp.zeros_like(x)
    ones_like(x)
    x.zeros_like(x)
    torch.zeros_like(x)


def local_import(x):
    import cupy as th

    return th.zeros_like(x)


class Buffer:
    initial = torch.zeros_like(torch.ones(3))  # <- safe

    def full_like(self, value):
        return self.full_like(value)

    def step(self, parameters):
        return [torch.zeros_like(p.grad) for p in parameters]  # <- if-strided


def launch(x, grid):
    out = torch.empty_like(x)  # <- if-strided
    copy_kernel[grid](x, out)
    return out


def no_space(x):
    y = torch.zeros_like(x.view(3))if x is not None else None  # <- safe
    return y

import functools

import torch
import triton
import triton.language as tl
from einops import rearrange
from elsewhere import foreign_kernel
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def copy_rows(source, target, width, BLOCK: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at))


def by_run(x):
    copy_rows.run(x, torch.empty(x.shape), x.shape[1], BLOCK=4, grid=(1,))  # <- unsafe: row-major


def by_a_kept_grid(x):
    launch = copy_rows[(1,)]
    launch(x, torch.empty(x.shape), x.shape[1], 4)  # <- unsafe: row-major


def by_partial(x):
    functools.partial(copy_rows[(1,)], BLOCK=4)(x, torch.empty(x.shape), x.shape[1])  # <- unsafe


def of_an_unread_kernel(x):
    foreign_kernel[(1,)](x, x.shape[0], x.shape[1])  # <- unsafe: bare address


def of_an_unread_kernel_with_strides(x):
    rows, columns = x.shape
    foreign_kernel[(1,)](x, rows, columns, x.stride(0), x.stride(1))


def of_a_table_of_functions(handlers, x):
    return handlers["copy", 1](x, x.shape[0], x.shape[1])


def through_a_descriptor(x):
    return TensorDescriptor(x, [x.shape[0], x.shape[1]], [x.shape[1], 1], [4, 4])  # <- unsafe


def after_rearrange(x):
    flat = rearrange(x, "batch time width -> (batch time) width")
    copy_rows[(1,)](flat, torch.empty(flat.shape), flat.shape[1], 4)  # <- unsafe: row-major


def _is_private_and_unused(x):
    copy_rows[(1,)](x, torch.empty(x.shape), x.shape[1], 4)


def only_keeps_the_address(x, seen):
    seen.add(x.data_ptr())

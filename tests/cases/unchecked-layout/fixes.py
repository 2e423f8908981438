import torch
import triton
import triton.language as tl


@triton.jit
def _scale_rows(x, row_stride, WIDTH: tl.constexpr):
    at = x + tl.program_id(0) * row_stride + tl.arange(0, WIDTH)
    tl.store(at, 2 * tl.load(at))


@triton.jit
def _add_to(total, part, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + at, tl.load(total + at) + tl.load(part + at))


@triton.jit
def _pair(both, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(both[1] + at, tl.load(both[0] + at))


def slices_still_pass(x):
    rows, width = x.shape
    _scale_rows[(rows,)](x, x.stride(0), width)  # <- unsafe: only some


def beside_unknown_strides(state, part):
    _add_to[(1,)](state.total, part, 64)  # <- unsafe: in step


def absent_on_one_side(part, is_used):
    total = torch.zeros(64)
    _add_to[(1,)](total, part if is_used else None, 64)  # <- unsafe


def in_a_tuple(x):
    _pair[(1,)]((x, torch.empty(x.shape)), 64)  # <- none: a tensor from


def gathered(library, tensors):
    addresses = []
    for each in tensors:
        addresses.append(each.data_ptr())  # <- unsafe
    return library.run(addresses, len(addresses))

import torch
import triton
import triton.language as tl


@triton.jit
def sum_rows(source, target, width):
    row = tl.program_id(0)
    tl.store(target + row, tl.sum(tl.load(source + row * width + tl.arange(0, 64))))


def row_sums(x):
    out = torch.empty(x.shape[0])
    sum_rows[(x.shape[0],)](x, out, x.shape[1])  # <- unsafe: row-major
    return out


def column_sums(x):
    return row_sums(x.contiguous().t())

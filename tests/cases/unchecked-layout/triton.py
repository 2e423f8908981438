import torch
import triton
import triton.language as tl


@triton.jit
def sum_rows(source, totals, row_stride, width):
    row = tl.program_id(0)
    tl.store(totals + row, tl.sum(tl.load(source + row * row_stride + tl.arange(0, 64))))


@triton.jit
def sum_any(source, totals, row_stride, column_stride):
    row = tl.program_id(0)
    values = tl.load(source + row * row_stride + tl.arange(0, 64) * column_stride)
    tl.store(totals + row, tl.sum(values))


def forgets_the_last_stride(x):
    rows, width = x.shape
    totals = torch.empty(rows)
    sum_rows[(rows,)](x, totals, x.stride(0), width)  # <- unsafe: only some of its strides
    return totals


def checks_the_last_stride(x):
    rows, width = x.shape
    assert x.stride(-1) == 1
    totals = torch.empty(rows)
    sum_rows[(rows,)](x, totals, x.stride(0), width)
    return totals


def needs_more_than_it_checks(x):
    rows, width = x.shape
    assert x.stride(-1) == 1
    totals = torch.empty(rows)
    sum_rows[(rows,)](x, totals, width, width)  # <- unsafe: indexed as row-major
    return totals


def passes_every_stride(x):
    rows, _ = x.shape
    totals = torch.empty(rows)
    sum_any[(rows,)](x, totals, *x.stride())
    return totals


def fills_the_callers_tensor(x, totals):
    x = x.contiguous()
    sum_any[(1,)](x, totals, x.stride(0), x.stride(1))  # <- unsafe: `totals`


@triton.jit
def clear_rows(target, row_stride, column_stride, rows):
    at = target + tl.program_id(0) * row_stride + tl.arange(0, 8) * column_stride
    for _ in range(rows):
        tl.store(at, 0.0)
        at += tl.num_programs(0) * row_stride


def advances_by_its_own_stride(x):
    clear_rows[(2,)](x, x.stride(0), x.stride(1), 4)

import functools

import torch
import triton
import triton.language as tl


@triton.jit
def by_head(source, head_stride, row_stride, column_stride):
    at = tl.program_id(0) * head_stride + tl.program_id(1) * row_stride
    tl.device_print("", tl.load(source + at + tl.arange(0, 64) * column_stride))


@triton.jit
def by_batch(source, batch_stride, head_stride, column_stride):
    source += tl.program_id(1) * head_stride + tl.arange(0, 64) * column_stride
    tl.device_print("", tl.load(source))
    tl.device_print("", tl.load(source + tl.program_id(0) * batch_stride))


@triton.jit
def by_row(source, row_stride):
    tl.device_print("", tl.load(source + tl.program_id(0) * row_stride + tl.arange(0, 64)))


def merges_batch_and_heads(x: torch.Tensor):
    batch, heads, rows, _ = x.shape
    by_head[(batch * heads, rows)](x, x.stride(1), x.stride(2), x.stride(3))  # <- unsafe: only some


def has_one_batch(x: torch.Tensor):
    heads, rows, _ = x.shape
    x = x.unsqueeze(0)
    by_head[(heads, rows)](x, x.stride(1), x.stride(2), x.stride(3))


def has_the_first_stride_elsewhere(x: torch.Tensor):
    batch, heads, _ = x.shape
    by_batch[(batch, heads)](x, x.stride(0), x.stride(1), x.stride(2))


def compares_one_stride(x: torch.Tensor, y: torch.Tensor):
    assert x.stride(0) == y.stride(0)
    by_row[(x.shape[0],)](x, x.stride(0))  # <- unsafe: only some


def gathers_arguments(x: torch.Tensor):
    arguments = [x]
    arguments += [x.stride(0)]
    by_row[(x.shape[0],)](*arguments)  # <- none: only some


def packs_the_rest(function):
    @functools.wraps(function)
    def wrapper(context, *rest):
        return function(context, *[each.contiguous() for each in rest])

    return wrapper


@packs_the_rest
def has_no_context(x: torch.Tensor, y: torch.Tensor):
    by_row[(x.shape[0],)](x, x.stride(0))  # <- unsafe: only some
    by_row[(y.shape[0],)](y, y.stride(0))

import torch
import triton
import triton.language as tl


@triton.jit
def flat_kernel(src, dst, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + offsets, tl.load(src + offsets) * 2, mask=offsets < n)


@triton.jit
def row_kernel(src, dst, row_step, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * row_step + tl.arange(0, BLOCK)
    row = tl.load(src + offsets)
    tl.store(dst + offsets, row / tl.sum(row))


@triton.jit
def strided_kernel(dst, row_stride, column_stride, BLOCK: tl.constexpr):
    tl.store(dst + tl.program_id(0) * row_stride + tl.arange(0, BLOCK) * column_stride, 1)


def packed_too_late(x, grid):
    out = torch.empty_like(x)  # <- unsafe: in step
    if not x.is_contiguous():
        x = x.contiguous()
    flat_kernel[grid](x, out, x.numel())
    return out


def explicit_preserve(x, grid):
    out = torch.empty_like(x, memory_format=torch.preserve_format)  # <- unsafe: in step
    flat_kernel[grid](x.reshape(-1), out, x.numel())
    return out


def kernel_fills_a_copy(x, grid):
    out = torch.empty_like(x)  # <- unsafe: thrown away
    flat_kernel[grid](x.flatten(), out.flatten(), x.numel())
    return out.reshape(x.shape)


def assignment_fills_a_copy(x):
    out = x.clone()  # <- unsafe: thrown away
    out.reshape(-1)[0] = 1
    return out


def view_throws(x):
    n, c, h, w = x.shape
    return (torch.zeros_like(x) + 1).view(n, c, -1)  # <- unsafe: it throws


def transposed_first(x):
    return torch.zeros_like(x.contiguous().t()).view(-1)  # <- unsafe: it throws


def rows_by_size(x, grid):
    out = torch.empty_like(x)  # <- unsafe: row-major
    row_kernel[grid](x, out, x.shape[1])
    return out


def outer_stride_only(x, grid):
    out = torch.empty_like(x)  # <- unsafe: only some of its strides
    row_kernel[grid](x, out, x.stride(0))
    return out


def strides_of_a_copy(x, grid):
    out = torch.zeros_like(x)  # <- unsafe: lends its strides
    rows, columns = out.reshape(x.shape[0], -1).stride()
    strided_kernel[grid](out, rows, columns)
    return out


class Normalise(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, y):
        ctx.save_for_backward(x, y.contiguous())

    @staticmethod
    def backward(ctx, grad):
        x, y = ctx.saved_tensors
        dx = torch.empty_like(x)  # <- unsafe: in step
        dy = torch.empty_like(y)
        flat_kernel[(1,)](grad.contiguous(), dx, x.numel())
        flat_kernel[(1,)](grad.contiguous(), dy, y.numel())
        return dx, dy

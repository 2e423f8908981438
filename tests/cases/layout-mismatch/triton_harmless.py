import torch
import torch.distributed as dist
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


def walked_flat_together(x, grid):
    out = torch.empty_like(x)
    flat_kernel[grid](x, out, x.numel())
    return out


def packed_first(x, grid):
    x = x if x.is_contiguous() else x.contiguous()
    out = torch.empty_like(x)
    row_kernel[grid](x, out, x.shape[1])
    return out


def checked(x, grid):
    out = torch.empty_like(x)
    if not x.is_contiguous():
        raise ValueError("x must be contiguous")
    row_kernel[grid](x, out, x.shape[1])
    return out


def innermost_stride_checked(x, grid):
    assert x.stride(-1) == 1
    out = torch.empty_like(x)
    row_kernel[grid](x, out, x.stride(0))
    return out


def one_dimensional(x, y, grid):
    (n,) = y.shape
    outs = torch.empty_like(x.flatten()), torch.empty_like(y)
    flat_kernel[grid](x.contiguous(), outs[0], n)
    flat_kernel[grid](y.contiguous(), outs[1], n)
    return outs


def all_strides(x, grid):
    out = torch.empty_like(x)
    strided_kernel[grid](out, out.stride(0), out.stride(1))
    return out


def copy_is_kept(x, grid):
    out = torch.empty_like(x)
    flat = out.flatten()
    flat_kernel[grid](x.flatten(), flat, x.numel())
    return flat.view(x.shape)


def copied_back(x, grid):
    out = torch.empty_like(x)
    packed = out.contiguous()
    flat_kernel[grid](x.contiguous(), packed, x.numel())
    out.copy_(packed)
    return out


def other_path(x, grid):
    out = torch.empty_like(x)
    if x.numel() == 0:
        return out
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    flat_kernel[grid](x.contiguous(), out, x.numel())
    return out


def harmless_views(x, y):
    torch.zeros_like(x).view(-1, 1)
    y.view(-1)
    return torch.zeros_like(y).view(-1)


def source_is_not_seen(layer, x, grid):
    y = layer(x)
    out = torch.empty_like(y)
    row_kernel[grid](y, out, y.shape[1])
    return out


def kernel_is_not_seen(x, grid):
    out = torch.empty_like(x)
    imported_kernel[grid](x, out)
    return out, dist


def gather(x, world):
    # The collective copies into each part, whatever its strides are.
    parts = [torch.empty_like(x) for _ in range(world)]
    torch.distributed.all_gather(parts, x.contiguous())
    return parts

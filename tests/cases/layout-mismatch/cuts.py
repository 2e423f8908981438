import torch
import triton
import triton.language as tl
from library import multiply


@triton.jit
def by_token(source, token_stride, WIDTH: tl.constexpr):
    at = tl.program_id(0) * token_stride + tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    tl.device_print("", tl.load(source + at))


@triton.jit
def clear_rows(target, width):
    tl.store(target + tl.program_id(0) * width + tl.arange(0, 64), 0)


@triton.jit
def copy_flat(source, target):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    tl.store(target + at, tl.load(source + at))


def splits_rows_into_heads(tokens, heads, width):
    query, _ = torch.rand(tokens, 2 * heads * width).chunk(2, dim=-1)
    query = query.view(-1, heads, width)
    by_token[(tokens, heads)](query, query.stride(0), width)


def picks_keys(blocks, heads, width):
    keys, _ = torch.rand(blocks, 2, heads, width).unbind(1)
    by_token[(blocks, heads)](keys, keys.stride(0), width)


def cuts_each_head(tokens, heads, width):
    rotary = torch.rand(tokens, heads, 2 * width)[..., width:]
    by_token[(tokens, heads)](rotary, rotary.stride(0), width)  # <- unsafe: only some


def cuts_one_sample(i, first, last):
    part = torch.empty(4, 8, 16)[i : i + 1, first:last]
    clear_rows[(1,)](part, 16)


def cuts_two_samples(i, first, last):
    part = torch.empty(4, 8, 16)[i : i + 2, first:last]
    clear_rows[(1,)](part, 16)  # <- unsafe


def cuts_a_kept_buffer(buffers, rows, width):
    part = buffers.get("table")[:rows, :width]
    clear_rows[(rows,)](part, width)


def cuts_a_new_buffer(rows, width):
    part = torch.empty(rows, 2 * width)[:, :width]
    clear_rows[(rows,)](part, width)  # <- unsafe


def expands_a_mask(x, mask):
    mask = mask.contiguous().expand(x.shape)
    copy_flat[(1,)](mask, torch.empty(x.shape))  # <- unsafe: in step


def broadcasts(x, y):
    x, y = torch.broadcast_tensors(x.contiguous(), y.contiguous())
    copy_flat[(1,)](y, torch.empty(x.shape))  # <- unsafe: in step


def moves_a_chosen_dimension(x, dim):
    moved = x.contiguous().transpose(dim, -1)
    copy_flat[(1,)](moved, torch.empty(moved.shape))  # <- unsafe: in step


def checks_after_allocating(x, in_place):
    out = x if in_place else torch.empty_like(x)
    assert x.is_contiguous()
    return out.view(-1)


def _like(x):
    return torch.empty_like(x)


def merges_what_it_split(x, heads, width):
    return _like(x.view(-1, heads, width)).view(-1, heads * width)


def allocates_a_vector(x):
    out = torch.empty_like(x)
    copy_flat[(x.size(0) // 64,)](torch.rand(x.size(0)), out)
    return out


def returns_what_was_not_filled(a, b, out):
    multiply(out.contiguous(), a.contiguous(), b.contiguous(), 64)  # <- unsafe: thrown away
    return out


def _clear_both(x, out):
    copy_flat[(1,)](x, torch.empty(x.shape))
    clear_rows[(1,)](out, out.shape[1])


def has_its_input_misread_too(x):
    out = torch.empty_like(x)  # <- unsafe: the input is misread too
    _clear_both(x, out)
    return out


def inverts_poses(poses):
    views = torch.linalg.inv(poses)
    copy_flat[(1,)](views, torch.empty(poses.shape))  # <- unsafe: in step


def inverts_and_transposes(poses):
    copy_flat[(1,)](poses.inverse().transpose(-1, -2), torch.empty(poses.shape))


def inverts_a_transform(transform, points):
    copy_flat[(1,)](transform.inverse(points), torch.empty(points.shape))


def makes_a_grid(height, width):
    _, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    copy_flat[(1,)](columns, torch.empty(height, width))  # <- unsafe: in step

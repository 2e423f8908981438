import torch
import torch.distributed as dist
import triton
import triton.language as tl
from einops import rearrange
from library import attend, solve


@triton.jit
def copy_rows(source, target, width):
    at = tl.program_id(0) * width + tl.arange(0, 64)
    tl.store(target + at, tl.load(source + at))


def fills_a_copy_of_a_slice(x: torch.Tensor):
    out = torch.empty(2, 8, 16)
    attend(x, out[:, :4].contiguous())  # <- unsafe: a copy that is thrown away
    return out


def reduces_a_copy(x: torch.Tensor):
    dist.all_reduce(x.contiguous())  # <- unsafe: a copy that is thrown away
    return x


def moves_by_pattern(x: torch.Tensor):
    moved = rearrange(x.contiguous(), "batch time width -> batch width time")
    copy_rows[(1,)](moved, torch.empty(moved.shape), moved.shape[2])  # <- unsafe: row-major


def gives_a_library_column_major(x: torch.Tensor):
    columns = x.contiguous().t()
    solve(columns.data_ptr(), columns.shape[0], columns.shape[1])


def a_matrix_passes_a_view_as_it_is(x):
    rows = x.view(-1, x.shape[-1])
    out = torch.empty_like(rows)  # <- unsafe: row-major
    copy_rows[(1,)](rows.contiguous(), out, rows.shape[1])
    return out

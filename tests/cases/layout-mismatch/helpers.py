import torch
import triton
import triton.language as tl


@triton.jit
def _number(out, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    tl.store(out + at, at)


def _one(name, x):
    return torch.empty_like(x)


def _two(x):
    return torch.empty_like(x), 0


def _keep(settings, state, x):
    state["out"] = torch.empty_like(x)


def from_one(x):
    out = _one("out", x)  # <- unsafe: the result of `_one`
    _number[(x.size(0),)](out, x.size(1))


def from_two(x):
    out, _ = _two(x)  # <- none: a tensor from `_two`
    _number[(x.size(0),)](out, x.size(1))


def from_a_store(settings, x):
    state = {}
    _keep(settings, state, x)  # <- none: a tensor from `_keep`
    _number[(x.size(0),)](state["out"], x.size(1))


def one_head(x, batch, length, width):
    return _one("out", x.transpose(1, 2)).view(batch, 1, length, width)


def split_and_merged(x: torch.Tensor, heads: int, width: int, used: int):
    tokens, hidden = x.shape
    return torch.empty_like(x.view(-1, heads, width)[:used]).view(tokens, hidden)


def positions(mask: torch.Tensor):
    rows, columns = mask.shape
    found = mask.nonzero()
    _sum[(rows,)](found, found.size(1))  # <- unsafe: does not have that layout


@triton.jit
def _sum(x, WIDTH: tl.constexpr):
    tl.sum(tl.load(x + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)))


def unit_kept(x: torch.Tensor, batch, length, width):
    _, _, _, _ = x.shape
    return torch.empty_like(x).view(batch, 1, length, width)


@triton.jit
def _move_rows(x, old, x_stride, WIDTH: tl.constexpr):
    at = x + tl.program_id(0) * x_stride + tl.arange(0, WIDTH)
    tl.store(old + tl.program_id(0) * WIDTH + tl.arange(0, WIDTH), tl.load(at))
    tl.store(at, 0)


def slices_still_pass(x):
    rows, width = x.shape
    old = torch.empty_like(x)  # <- unsafe: misread too
    _move_rows[(rows,)](x, old, x.stride(0), width)
    return old

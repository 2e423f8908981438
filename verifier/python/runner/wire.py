"""The memory that is shared with `verify`, which harness/wire.h describes."""

from __future__ import annotations

import ctypes
import dataclasses
import enum
import mmap
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .replay import SEQUENCES, is_object, span_of

MAX_RANK = 16
HEAD = struct.Struct(f"8i2q{2 * MAX_RANK}q96s")
NONE, TENSOR, NUMBER, TEXT, LIST, FORM, LAYOUT, OPTION = range(8)
RETURNED, THREW, OVERRAN, CRASHED, HUNG, UNMODELLED = range(6)
REQUIRES_GRAD, QUANTIZED, INPUT, SIDE_EFFECT, GUESSED = 1, 4, 16, 32, 64
CPU, CUDA = 1, 2
DTYPES = [None, torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DTYPES += [torch.half, torch.bfloat16, torch.float, torch.double]
LAYOUTS = [None, torch.strided, torch.sparse_coo, torch.sparse_csr, torch._mkldnn]
NAMED = (str, bytes, complex, range, slice, enum.Enum, type, type(...))
NAMED_BY_TORCH = (torch.dtype, torch.device, torch.layout, torch.memory_format)


class Unmodelled(BaseException):
    """Says nothing about the code under test."""


@dataclasses.dataclass
class Datum:
    kind: int
    label: str
    dtype: int = 0
    layout: int = 0
    device: int = 0
    marks: int = 0
    shares: int = 0
    same: int = 0
    offset: int = 0
    sizes: Sequence[int] = ()
    strides: Sequence[int] = ()
    data: bytes = b""
    count: int = 0  # of a list

    def pack(self) -> bytes:
        rank, padding = len(self.sizes), [0] * MAX_RANK
        head = HEAD.pack(
            *(self.kind, self.dtype, self.layout, self.device, rank, self.marks),
            *(self.shares, self.same, self.offset, len(self.data)),
            *[*(self.sizes or [self.count]), *padding][:MAX_RANK],
            *[*self.strides, *padding][:MAX_RANK],
            self.label.encode(errors="replace")[:95],
        )
        return head + self.data + bytes(-len(self.data) % 8)


def unpack(request: bytes) -> Iterator[Datum]:
    at = 0
    while at < len(request):
        kind, dtype, layout, device, rank, *rest, label = HEAD.unpack_from(request, at)
        marks, shares, same, offset, length, *geometry = rest
        at += HEAD.size
        name = label.split(b"\0")[0].decode(errors="replace")
        datum = Datum(kind, name, dtype, layout, device, marks, shares, same, offset)
        datum.sizes, datum.strides = geometry[:rank], geometry[MAX_RANK:][:rank]
        datum.data, datum.count = request[at : at + length], geometry[0]
        yield datum
        at += length + -length % 8


class Wire:
    """`fields` has the offset and size of each member."""

    def __init__(self, descriptor: int, fields: dict[str, list[int]]) -> None:
        self.memory = mmap.mmap(descriptor, 0)
        self.fields = fields

    def view(self, name: str) -> memoryview:
        offset, size = self.fields[name]
        return memoryview(self.memory)[offset : offset + size]

    def __getitem__(self, name: str) -> int:
        return int.from_bytes(self.view(name), "little", signed=True)

    def __setitem__(self, name: str, value: int | str) -> None:
        view = self.view(name)
        if isinstance(value, str):
            view[:] = value.encode(errors="replace")[: len(view) - 1].ljust(len(view), b"\0")
        else:
            view[:] = value.to_bytes(len(view), "little", signed=True)

    def end(self, ending: int, message: str) -> None:
        self["ending"], self["message"], self["reply_bytes"] = ending, message, 0

    def reply(self, values: list[bytes]) -> None:
        data, view = b"".join(values), self.view("reply")
        if len(data) > len(view):
            raise Unmodelled(f"its results take more than {len(view) >> 20} MB")
        view[: len(data)] = data
        self["reply_bytes"] = len(data)


def make_tensor(datum: Datum, poison: int) -> torch.Tensor:
    """Poison lies behind the storage, so that a result which was read from there shows it."""
    data = bytearray(datum.data + bytes([poison]) * (4 * len(datum.data) + 4096))
    storage = torch.frombuffer(data, dtype=torch.uint8).clone()
    if DTYPES[datum.dtype] == torch.bool:
        storage &= 1
    storage = storage.view(DTYPES[datum.dtype]).to("cuda" if datum.device == CUDA else "cpu")
    tensor = storage.as_strided(datum.sizes, datum.strides, datum.offset).detach()
    convert = [None, None, "to_sparse", "to_sparse_csr", "to_mkldnn"][datum.layout]
    tensor = getattr(tensor, convert)() if convert else tensor
    return tensor.requires_grad_(bool(datum.marks & REQUIRES_GRAD) and tensor.is_floating_point())


def text(label: str, value: str, marks: int = 0) -> Datum:
    return Datum(TEXT, label, DTYPES.index(torch.uint8), marks=marks, data=value.encode())


class Reply:
    def __init__(self) -> None:
        self.values: list[bytes] = []
        self.tensors: list[tuple[int, int, Any]] = []  # the index, the storage, and what keeps it

    def add(self, label: str, value: Any, marks: int) -> None:
        datum = Datum(NONE, label)
        if isinstance(value, torch.Tensor):
            datum = self.of_tensor(label, value)
        elif isinstance(value, float) or (type(value) is int and abs(value) < 1 << 63):
            code, dtype = ("d", torch.double) if isinstance(value, float) else ("q", torch.int64)
            datum = Datum(NUMBER, label, DTYPES.index(dtype), data=struct.pack(code, value))
        elif isinstance(value, (int, *NAMED, *NAMED_BY_TORCH)):
            datum = text(label, repr(value))
        elif isinstance(value, SEQUENCES):
            datum = Datum(LIST, label, count=len(value), layout=isinstance(value, list))
        elif isinstance(value, dict) or is_object(value):
            keys = value if isinstance(value, dict) else vars(value)
            datum = text(label, f"{type(value).__name__} of {list(keys)}")
        elif hasattr(value, "__array__"):
            datum = self.of_tensor(label, torch.as_tensor(value.copy()))
        elif value is not None and not marks:
            raise Unmodelled(f"{label} is a {type(value).__name__}, which cannot be compared")
        datum.marks |= marks
        self.values.append(datum.pack())

    def of_tensor(self, label: str, tensor: torch.Tensor) -> Datum:
        if tensor.layout not in LAYOUTS or tensor.is_nested or tensor.is_meta:
            raise Unmodelled(f"{label} is a kind of tensor that cannot be compared")
        datum = Datum(TENSOR, label, layout=LAYOUTS.index(tensor.layout))
        datum.device = CPU if tensor.device.type == "cpu" else CUDA
        datum.marks = REQUIRES_GRAD * tensor.requires_grad | QUANTIZED * tensor.is_quantized
        values = tensor.detach()
        if tensor.layout == torch.strided and type(values) is torch.Tensor:
            storage = tensor.data_ptr() - tensor.storage_offset() * tensor.element_size()
            for index, other_storage, other in reversed(self.tensors):
                datum.same = index if other is tensor else datum.same
                datum.shares = (
                    index if tensor.numel() and storage == other_storage else datum.shares
                )
            self.tensors.append((len(self.values) + 1, storage, tensor))
            datum.offset = tensor.storage_offset()
        values = values.dequantize() if values.is_quantized else values.to_dense()
        values = values.resolve_conj().resolve_neg()
        if values.dtype not in DTYPES:
            values = torch.view_as_real(values) if values.is_complex() else values.double()
        if values.dim() > MAX_RANK:
            raise Unmodelled(f"{label} has more than {MAX_RANK} dimensions")
        datum.dtype = DTYPES.index(values.dtype)
        datum.sizes, datum.strides = values.shape, values.stride()
        span = values.as_strided([span_of(datum.sizes, datum.strides)], [1]).cpu()
        datum.data = ctypes.string_at(span.data_ptr(), span.numel() * span.element_size())
        return datum

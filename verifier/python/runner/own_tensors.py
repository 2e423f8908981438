"""Runs a function that takes no tensor, and so has no layouts but those that it makes."""

from __future__ import annotations

from typing import Any

import torch

from . import replay
from .wire import Unmodelled

FILLS = ("zeros", "ones", "full")


class OwnTensors(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Equal elements would hide a mix-up, so reals that would be filled with a constant get
    distinct values. With `packs`, every operation gives contiguous tensors."""

    def __init__(self, packs: bool) -> None:
        super().__init__()
        self.packs = packs
        self.source = torch.Generator().manual_seed(replay.SEED)
        self.views: list[tuple[torch.Tensor, torch.Tensor]] = []  # and their packed copies

    def __torch_function__(self, function: Any, types: Any, args: Any, kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        result = function(*args, **kwargs)
        if name in FILLS and replay.is_plain(result) and result.is_floating_point():
            result.data.copy_(torch.rand(result.shape, generator=self.source))

        def pack(label: str, tensor: torch.Tensor) -> torch.Tensor:
            if tensor.is_contiguous():
                return tensor
            if "strided" in name or "memory_format" in kwargs:
                raise Unmodelled(f"it takes no tensor, and asks `{name}` for a layout")
            packed = tensor.contiguous()
            if tensor._base is not None:
                self.views.append((tensor, packed))
            return packed

        return replay.replace("", result, pack) if self.packs else result

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        if not all(replay.is_equal(*pair) for pair in self.views):
            raise Unmodelled("it takes no tensor, and writes to a strided view or to its base")

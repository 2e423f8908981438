"""Remembers what interpreted Triton launches did. Code that packs its input launches the very same
kernel for every layout, and the interpreter takes nearly all of a call's time."""

from __future__ import annotations

import hashlib
from typing import Any

import torch

LEAST_ADDRESS = 1 << 40
MOST_BYTES = 256 << 20


def describe(executor: Any, args: Any, kwargs: Any) -> tuple[Any, list[torch.Tensor]] | None:
    """All that a launch can see, and its storages; or None if it may see more."""
    named = {**dict(zip(executor.arg_names, args)), **kwargs}
    key: list[Any] = [executor.fn]
    storages: dict[int, torch.Tensor] = {}
    for name, value in named.items():
        value = value.value if type(value).__name__ == "constexpr" else value
        if isinstance(value, torch.Tensor):
            storage = value.untyped_storage()
            is_wide = value.element_size() == 8 and not value.is_floating_point()
            if not value.is_cpu or (is_wide and (value.long() > LEAST_ADDRESS).any()):
                return None
            storages.setdefault(storage.data_ptr(), torch.empty(0, dtype=torch.uint8).set_(storage))
            index = list(storages).index(storage.data_ptr())
            key.append((name, index, value.storage_offset(), value.dtype))
        elif isinstance(value, int) and value > LEAST_ADDRESS:
            return None
        elif isinstance(value, (int, float, str, type(None))) or type(value).__name__ == "dtype":
            key.append((name, repr(value)))
        else:
            return None
    key.append(tuple(executor.grid(named) if callable(executor.grid) else executor.grid))
    key += [hashlib.sha256(data.numpy()).digest() for data in storages.values()]
    return tuple(key), list(storages.values())


class Launches:
    def __init__(self) -> None:
        self.effects: dict[Any, list[torch.Tensor]] = {}
        self.bytes = 0
        self.recalls = False

    def wrap(self, launch: Any) -> Any:
        def launch_once(executor: Any, /, *args: Any, **kwargs: Any) -> None:
            seen = describe(executor, args, kwargs)
            if seen and self.recalls and seen[0] in self.effects:
                for storage, effect in zip(seen[1], self.effects[seen[0]]):
                    storage.copy_(effect)
                return
            launch(executor, *args, **kwargs)
            if seen and self.bytes < MOST_BYTES:
                self.effects[seen[0]] = [storage.clone() for storage in seen[1]]
                self.bytes += sum(map(len, seen[1]))

        return launch_once

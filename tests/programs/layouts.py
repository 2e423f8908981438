"""Runs the programs of layouts.grammar, and prints whether each hands its kernel a packed tensor."""

import pathlib
import sys
import types

import torch

seen: list[torch.Tensor] = []


class Kernel:
    def __init__(self, _function: object) -> None:
        pass

    def __getitem__(self, _grid: object) -> object:
        return lambda tensor, _width: seen.append(tensor)


sys.modules["triton.language"] = types.SimpleNamespace()
sys.modules["triton"] = types.SimpleNamespace(jit=Kernel, language=sys.modules["triton.language"])

for path in sorted(pathlib.Path(sys.argv[1]).glob("*.py")):
    program: dict = {}
    exec(path.read_text(), program)
    seen.clear()
    try:
        for flag in (False, True):
            program["run"](flag)
    except RuntimeError:  # a range past the end
        continue
    # A dimension of size 1 has no stride to speak of.
    if all(min(tensor.shape) > 2 for tensor in seen):
        print(path, "packed" if all(tensor.is_contiguous() for tensor in seen) else "strided")

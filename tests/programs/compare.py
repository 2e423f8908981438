"""Run generated programs on real PyTorch, and compare them with their fixed copies.

Usage: compare.py ORIGINALS COPIES...
Prints counts as JSON, and the first differences of each folder on standard error.
"""

import ast
import itertools
import json
import pathlib
import sys
import types
import warnings
from collections.abc import Callable

import torch

SHOWN = 3
KINDS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "contiguous": lambda values: values,
    "transposed": lambda values: values.t().contiguous().t(),
    "gapped": lambda values: values.repeat_interleave(2, 1)[:, ::2],
    "COO": lambda values: values.to_sparse(),
    "CSR": lambda values: values.to_sparse_csr(),
}
INPUTS = list(itertools.product(KINDS, ("transposed", "COO", "CSR"), (False, True)))
VALUES = (torch.arange(16.0) % 3).view(4, 4)


def make(kind: str) -> torch.Tensor:
    return KINDS[kind](VALUES.clone())


def describe(value: object) -> object:
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if not isinstance(value, torch.Tensor):
        return type(value).__name__
    strides = value.stride() if value.layout == torch.strided else None
    return str(value.layout), str(value.dtype), strides, str(value.to_dense().tolist())


def outcome(code: types.CodeType, x: str, y: str, flag: bool) -> object:
    """What the program returns, or the class of what it raises.

    A call may be fixed because a later use rejects sparse tensors. PyTorch then raises a little
    earlier and in other words, and calls the same refusal NotImplementedError in some places.
    """
    given = sys.modules["given"] = types.ModuleType("given")
    vars(given).update(COO=make("COO"), CSR=make("CSR"), SPARSE={"layout": torch.sparse_coo})
    torch.default_generator.manual_seed(0)
    names: dict[str, Callable[..., object]] = {}
    exec(code, names)
    try:
        result = names["run"](make(x), make(y), flag)
    except Exception as error:
        return "RuntimeError" if isinstance(error, RuntimeError) else type(error).__name__
    return describe(result)


def count_sites(text: str) -> tuple[int, int]:
    """The calls of `*_like`, and those among them that have a format."""
    calls = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", getattr(node.func, "id", "")).endswith("_like")
    ]
    return len(calls), sum(any(k.arg == "memory_format" for k in call.keywords) for call in calls)


def first_difference(before: list[object], text: str) -> str | None:
    code = compile(text, "fixed", "exec")
    for inputs, expected in zip(INPUTS, before, strict=True):
        if (found := outcome(code, *inputs)) != expected:
            return f"with x, y, flag = {inputs}\nbefore: {expected}\nafter:  {found}\n{text}"
    return None


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    originals, *folders = map(pathlib.Path, sys.argv[1:])
    counts = {folder.name: {"sites": 0, "fixed": 0, "differ": 0} for folder in folders}
    runs = {"all": 0, "returned": 0, "unbound": 0}
    for path in sorted(originals.iterdir()):
        original = path.read_text()
        code = compile(original, path, "exec")
        before = [outcome(code, *inputs) for inputs in INPUTS]
        runs["all"] += len(before)
        runs["returned"] += sum(isinstance(result, list) for result in before)
        runs["unbound"] += sum(result in ("NameError", "UnboundLocalError") for result in before)
        differences: dict[str, str | None] = {original: None}
        for folder in folders:
            if not (copy := folder / path.name).exists():
                continue
            text, count = copy.read_text(), counts[folder.name]
            sites, fixed = count_sites(text)
            count["sites"] += sites
            count["fixed"] += fixed
            if text not in differences:
                differences[text] = first_difference(before, text)
            count["differ"] += differences[text] is not None
            if differences[text] and count["differ"] <= SHOWN:
                print(f"{copy} differs {differences[text]}", file=sys.stderr)
    print(json.dumps({"runs": runs, **counts}))


main()

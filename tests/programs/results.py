"""Runs the functions of a module, and compares them with an earlier run's.

Usage: results.py MODULE.py > OLD.json, then results.py MODULE.py OLD.json
"""

import json
import math
import runpy
import sys
import types
import warnings

import torch


def flatten(value: object) -> list[object]:
    if isinstance(value, torch.Tensor):
        numbers = value.detach().double().flatten().tolist()
        return [f"{value.dtype} {list(value.shape)} {value.requires_grad}", *numbers]
    if isinstance(value, (list, tuple)):
        return [part for item in value for part in flatten(item)]
    return [value]


def agree(old: object, new: object) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return str(old) == str(new) or math.isclose(old, new, rel_tol=1e-6, abs_tol=1e-9)
    return old == new


def run(path: str) -> dict[str, list[object]]:
    results = {}
    for name, function in runpy.run_path(path).items():
        if not isinstance(function, types.FunctionType) or function.__module__ != "<run_path>":
            continue
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                results[name] = flatten(function())
            except Exception as error:
                print(f"{name} raises {error!r:.100}", file=sys.stderr)
        for warning in caught:
            # PyTorch's own forward-mode formulas are scripted.
            if "deprecated" in str(warning.message) and "jit.script" not in str(warning.message):
                print(f"{name} warns: {warning.message!s:.100}", file=sys.stderr)
    return results


def main() -> None:
    results = run(sys.argv[1])
    if len(sys.argv) == 2:
        json.dump(results, sys.stdout)
        return
    with open(sys.argv[2]) as file:
        for name, old in json.load(file).items():
            new = results.get(name, [])
            is_same = len(old) == len(new) and all(map(agree, old, new))
            print(name, "same" if is_same else "DIFFERS")


main()

"""Python runs this at its start, since the recorded command has this folder on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys


def run_hidden_sitecustomize(folder: str) -> None:
    others = [path for path in sys.path if path != folder]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_hidden_sitecustomize(os.path.dirname(__file__))
if sys.version_info >= (3, 10):  # noqa: UP036
    importlib.import_module("tensormod_runner.record").start(os.path.dirname(__file__))

"""Finds the code under test, and makes Triton's interpreter able to run it."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

LIBDEVICE = """acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh erf erfc erfinv exp exp2
    expm1 floor fmod hypot lgamma log log10 log1p log2 pow rsqrt sin sinh sqrt tan tanh trunc"""


def interpreted(name: str) -> Callable[..., Any]:
    """One of libdevice's functions, computed by PyTorch."""

    def function(*args: Any, **unused: Any) -> Any:
        import torch
        from triton.runtime import interpreter

        tl = interpreter.tl
        values = [getattr(value, "value", value) for value in args]
        model = max((v for v in values if isinstance(v, tl.tensor)), key=lambda v: len(v.shape))
        arrays = [v.handle.data.copy() if isinstance(v, tl.tensor) else v for v in values]
        result = getattr(torch, name)(*map(torch.as_tensor, arrays)).numpy()
        data = result.astype(model.handle.data.dtype)
        return tl.tensor(interpreter.TensorHandle(data, model.handle.dtype), model.type)

    return function


def mend_interpreter(module: Any) -> None:
    """It would time kernels on a GPU, lacks libdevice, and passes a float as no scalar tensor."""
    if module.__name__ == "triton.runtime.autotuner":
        module.Autotuner._bench = lambda *args, **kwargs: [0.0] * 3
    if module.__name__.endswith(".libdevice"):
        vars(module).update({name: interpreted(name) for name in LIBDEVICE.split()})
    if module.__name__ == "triton.runtime.interpreter":
        convert, tl = module._implicit_cvt, module.tl

        def convert_float(value: Any) -> Any:
            if not isinstance(value, float):
                return convert(value)
            data = module.np.array([value], dtype="float32")
            return tl.tensor(module.TensorHandle(data, tl.float32), tl.float32)

        module._implicit_cvt = convert_float


class TritonFinder:
    """Mends Triton's modules as they are imported, and leaves all others alone."""

    class Loader(importlib.machinery.SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            mend_interpreter(module)

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if not name.startswith("triton.") or os.environ.get("TRITON_INTERPRET") != "1":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = self.Loader(name, spec.loader.path)
        return spec


def prepare_triton() -> None:
    sys.meta_path.insert(0, TritonFinder())


def load_module(name: str, file: str) -> ModuleType:
    """By its name if that leads to the file, which it does not for a script or a built extension."""
    name = "tensormod_main" if name == "__main__" else name
    try:
        spec = None if name in sys.modules else importlib.util.find_spec(name)
    except ImportError:
        spec = None
    found = spec.origin if spec else getattr(sys.modules.get(name), "__file__", None)
    if found and os.path.realpath(found) == os.path.realpath(file):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, file)
    if not spec or not spec.loader:
        raise ImportError(f"{file} is no module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def enter(record: dict[str, Any]) -> None:
    """Takes on the surroundings of a recorded call."""
    os.environ.update(record["environment"])
    sys.path[:0] = [folder for folder in record["path"] if folder not in sys.path]
    if os.path.isdir(record["folder"]):
        os.chdir(record["folder"])


def prepare(stem: str) -> str:
    """For a script, before it imports PyTorch."""
    stem = os.path.abspath(stem)
    enter(read_record(stem))
    prepare_triton()
    return stem


def read_record(stem: str) -> Any:
    with open(stem + ".json", encoding="utf-8") as file:
        return json.load(file)


def load_function(record: dict[str, Any]) -> Any:
    import torch

    for name, file in record["setup"]:
        load_module(name, file)
    for library in set(record["libraries"]) - set(torch.ops.loaded_libraries):
        torch.ops.load_library(library)
    owner: Any = load_module(*record["module"]) if record["module"] else torch
    if record["module"] and record["module"][0] == "__main__":
        sys.modules["__main__"] = owner  # where the arguments' classes are looked for
    for part in record["attribute"].split("."):
        owner = getattr(owner, part)
    return owner

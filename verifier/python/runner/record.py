"""Saves some of the calls that a command makes into the code under test. It repeats none of them,
so the command's own results stay as they are. What it writes with is imported by name, out of the
reach of the tests' mocks."""

from __future__ import annotations

import atexit
import contextlib
import functools
import gc
import importlib.machinery
import inspect
import io
import os
import re
import sys
import threading
import warnings
from builtins import open  # noqa: UP029
from collections.abc import Iterator
from json import dumps, load
from os import rename
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from . import loading

MOST_BYTES = 8 << 20
MOST_KINDS_OF_CALL = 8
TESTS = re.compile(r"/(tests?/|test_[^/]*$|[^/]*_test\.py$|conftest\.py$)")
INSTALLED = re.compile(r"/(site|dist)-packages/")
OPERATORS = os.path.join("torch", "_ops.py")
NOT_A_CALL = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
Place = tuple[str, int, bool]  # a file, a line, and whether the function is defined there


class TooLarge(Exception):
    pass


class LimitedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + memoryview(data).nbytes > MOST_BYTES:
            raise TooLarge
        return super().write(data)


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return [tensor for item in items for tensor in tensors_in(item)]
    return [value] if isinstance(value, sys.modules["torch"].Tensor) else []


def arguments_of(frame: FrameType) -> tuple[dict[str, Any], dict[str, Any]]:
    names, rest, options, values = inspect.getargvalues(frame)
    count = frame.f_code.co_argcount
    positional = {name: values.get(name) for name in names[:count]}
    positional.update({f"{rest}[{i}]": item for i, item in enumerate(values.get(rest or "", ()))})
    keywords = {name: values.get(name) for name in names[count:]}
    return positional, {**keywords, **values.get(options or "", {})}


def kind_of(value: Any) -> Any:
    """Calls of one kind probably take the same path, so the smallest of them stands for all."""
    if isinstance(value, sys.modules["torch"].Tensor):
        return value.dtype, value.requires_grad, tuple(min(size, 2) for size in value.shape)
    if isinstance(value, (list, tuple)):
        return frozenset(map(kind_of, value))
    return value if isinstance(value, (bool, str)) else type(value)


def is_real(tensor: Any) -> bool:
    """Tracers and transforms pass tensors that only stand for values."""
    try:
        has_values = tensor.is_sparse or tensor.data_ptr() != 0 or not tensor.numel()
        return has_values and not hasattr(tensor, "fake_mode")
    except RuntimeError:
        return False


@functools.cache
def qualified_name(code: CodeType, file: str) -> str:
    if sys.version_info >= (3, 11):
        return code.co_qualname
    owners = (owner for owner in gc.get_referrers(code) if isinstance(owner, FunctionType))
    return next((owner.__qualname__ for owner in owners), "<unknown>")


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def address_of(module: Any) -> list[str]:
    return [module.__name__, os.path.realpath(module.__file__)]


@functools.lru_cache(1)
def conftests(module_count: int) -> list[list[str]]:
    modules = list(sys.modules.items())
    return [address_of(module) for name, module in modules if name.endswith("conftest")]


class Binding:
    """Stands for a compiled function. A Python one would become a method when put in a class."""

    def __init__(self, function: Any, note: Any) -> None:
        functools.update_wrapper(self, function)
        self.function, self.note = function, note

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self.note(sys._getframe(1), args, kwargs)
        return self.function(*args, **kwargs)

    def __reduce__(self) -> Any:
        return self.function.__reduce__()


class Recorder:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "recording.json"), encoding="utf-8") as file:
            self.job = load(file)
        self.folder = os.path.join(folder, "calls")
        self.watched: dict[str, bool] = {}
        self.smallest: dict[str, dict[Any, int]] = {}
        self.extensions: list[ModuleType] = []
        self.count = 0
        self.lock = threading.Lock()

    def watches(self, file: str) -> bool:
        if file not in self.watched:
            real = os.path.realpath(file) + "/" if os.path.isfile(file) else ""
            roots = [root for root in self.job["roots"] if real.startswith(root + "/")]
            below = [real[len(root) : -1] for root in roots if not real.startswith(self.job["own"])]
            self.watched[file] = any(not (TESTS.search(p) or INSTALLED.search(p)) for p in below)
        return self.watched[file]

    def encloses(self, frame: FrameType) -> bool:
        """Whether the calls that a frame makes are judged through it."""
        code = frame.f_code
        if is_operator_call(code):
            return self.place_of_operator(frame) is not None
        if not self.watches(code.co_filename):
            return False
        if frame.f_globals.get("__name__") == "__main__":
            return bool(tensors_in(arguments_of(frame)))
        # A decorator's wrapper has no name of its own. The repeated call goes through it again.
        is_local = "<locals>" in qualified_name(code, code.co_filename)
        return not (is_local and code.co_flags & inspect.CO_VARARGS)

    def place_of_operator(self, frame: FrameType) -> Place | None:
        """Where a custom operator is defined, or else where the user's own code calls it."""
        from .replay import is_custom, name_of

        operator = frame.f_locals[frame.f_code.co_varnames[0]]
        if not hasattr(operator, "overloadpacket") and not hasattr(operator, "overloads"):
            return None
        if not is_custom(operator):
            return None
        definitions = getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {})
        if name_of(operator) in definitions:
            code = inspect.unwrap(definitions[name_of(operator)]._init_fn).__code__
            if not code.co_filename.endswith(os.path.join("_library", "triton.py")):
                place = code.co_filename, code.co_firstlineno, True
                return place if self.watches(place[0]) else None
        own = (
            f for f in callers(frame) if f.f_globals.get("__name__", "").split(".")[0] != "torch"
        )
        return self.place_of_caller(next(own))

    def place_of_caller(self, frame: FrameType) -> Place | None:
        file = frame.f_code.co_filename
        is_own = self.watches(file) or (os.path.isfile(file) and not INSTALLED.search(file))
        return (file, frame.f_lineno, False) if is_own else None

    def is_outermost(self, caller: FrameType | None) -> bool:
        torch = sys.modules.get("torch")
        if not hasattr(torch, "ops") or any(map(self.encloses, callers(caller))):
            return False
        return not sys.modules["torch"]._C._get_tracing_state()

    def note_operator(self, frame: FrameType) -> None:
        from .replay import name_of

        place = self.place_of_operator(frame)
        if not place or not self.is_outermost(frame.f_back):
            return
        positional, keywords = arguments_of(frame)
        operator, *values = positional.values()
        overload = getattr(operator, "_overloadname", "")
        schema = getattr(operator if overload else getattr(operator, "default", None), "_schema", 0)
        names = [argument.name for argument in getattr(schema, "arguments", ())]
        names += [f"args[{i}]" for i in range(len(names), len(values))]
        modules = [m for m in list(sys.modules.values()) if self.may_define_operators(m)]
        attribute = f"ops.{name_of(operator).replace('::', '.')}.{overload}".rstrip(".")
        target = {"function": name_of(operator), "module": None, "attribute": attribute}
        setup = [address_of(module) for module in modules + self.extensions]
        self.save({**target, "setup": setup}, place, dict(zip(names, values)), keywords, True)

    def may_define_operators(self, module: Any) -> bool:
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        return isinstance(file, str) and self.watches(file)

    def note_function(self, frame: FrameType) -> None:
        code = frame.f_code
        name = qualified_name(code, code.co_filename)
        if "<" in name or code.co_flags & NOT_A_CALL or not self.is_outermost(frame.f_back):
            return
        if code.co_name.startswith("__") and code.co_name != "__call__":
            return
        module = owner = sys.modules[frame.f_globals["__name__"]]
        for part in name.split(".")[:-1]:
            owner = getattr(owner, part)
        positional, keywords = arguments_of(frame)
        torch = sys.modules["torch"]
        is_function = isinstance(owner, type) and issubclass(owner, torch.autograd.Function)
        if is_function and code.co_name in ("backward", "setup_context", "jvp", "vmap"):
            return
        target = {"function": name, "module": address_of(module), "attribute": name, "setup": []}
        function = getattr(owner, code.co_name)
        is_function = is_function and code.co_name == "forward"
        if is_function:
            target.update(function=owner.__name__, attribute=name[: -len("forward")] + "apply")
        if positional and (
            inspect.ismethod(function)
            or isinstance(next(iter(positional.values())), torch.autograd.function.FunctionCtx)
        ):
            del positional[next(iter(positional))]
        if callable(function):
            place = code.co_filename, code.co_firstlineno, True
            self.save(target, place, positional, keywords, is_function)

    def note_binding(self, module: Any, name: str, caller: FrameType, *inputs: Any) -> None:
        place = self.place_of_caller(caller)
        if place and self.is_outermost(caller):
            target = {"function": f"{module.__name__}.{name}", "attribute": name, "setup": []}
            positional = {f"args[{i}]": value for i, value in enumerate(inputs[0])}
            self.save({**target, "module": address_of(module)}, place, positional, inputs[1], False)

    def wrap_bindings(self, module: ModuleType) -> None:
        """A compiled function has no frame, so its arguments can be seen only from a wrapper."""
        file = module.__file__ or ""
        if "torch" not in sys.modules or not (self.watches(file) or is_built_by_user(file)):
            return
        self.extensions.append(module)
        for name, value in list(vars(module).items()):
            if isinstance(value, BuiltinFunctionType) and "Tensor" in (value.__doc__ or ""):
                note = functools.partial(self.quietly, self.note_binding, module, name)
                setattr(module, name, Binding(value, note))

    def save(
        self,
        target: dict[str, Any],
        place: Place,
        positional: dict[str, Any],
        keywords: dict[str, Any],
        has_own_gradient: bool,
    ) -> None:
        tensors = tensors_in((positional, keywords))
        if not tensors or not all(map(is_real, tensors)):
            return
        torch = sys.modules["torch"]
        gradients = has_own_gradient or torch.is_grad_enabled()
        size = sum(tensor.numel() * tensor.element_size() for tensor in tensors)
        kind = gradients, *map(kind_of, (*positional.values(), *keywords.values()))
        # Many kinds without gradients must not crowd out those with them.
        tracked = gradients and any(tensor.requires_grad for tensor in tensors)
        breadth = max(sum(n > 1 for n in tensor.shape) for tensor in tensors)
        known = self.smallest.setdefault(f"{target} {tracked} {breadth}", {})
        if 2 * size > known.get(kind, 2 * size if len(known) < MOST_KINDS_OF_CALL else 0):
            return
        known[kind] = size
        self.count += 1
        path = os.path.join(self.folder, f"{os.getpid()}-{self.count}")
        with warnings.catch_warnings():  # A test may count them, or make them errors.
            warnings.simplefilter("ignore")
            record = {**target, **self.surroundings()}
            record["problem"] = write_arguments(path + ".pt", (positional, keywords), size)
        record.update(file=os.path.realpath(place[0]), line=place[1], defined=place[2], bytes=size)
        record.update(gradients=gradients, tracked=tracked, breadth=breadth, order=self.count)
        record["parameters"] = [*positional, *keywords]
        record["setup"] = conftests(len(sys.modules)) + target["setup"]
        with open(path + ".part", "w", encoding="utf-8") as file:
            file.write(dumps(record))
        rename(path + ".part", path + ".json")

    def surroundings(self) -> dict[str, Any]:
        torch = sys.modules["torch"]
        autocast = []
        if torch.is_autocast_cpu_enabled():
            autocast.append(["cpu", short_name(torch.get_autocast_cpu_dtype())])
        if torch.is_autocast_enabled():
            autocast.append(["cuda", short_name(torch.get_autocast_gpu_dtype())])
        changed = {k: v for k, v in os.environ.items() if self.job["environment"].get(k) != v}
        own = ("PYTEST_", "PYTHONPATH", "TENSORMOD_")
        return {
            "python": sys.executable,
            "path": [os.path.abspath(folder) for folder in sys.path if folder != self.job["own"]],
            "folder": os.getcwd(),
            "environment": {k: v for k, v in changed.items() if not k.startswith(own)},
            "libraries": sorted(torch.ops.loaded_libraries),
            "dtype": short_name(torch.get_default_dtype()),
            "autocast": autocast,
            "test": changed.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0],
        }

    def quietly(self, note: Any, *args: Any) -> None:
        """What goes wrong here must not reach the command, nor may torch.compile see any of it."""
        compiler = sys.modules.get("torch._C._dynamo.eval_frame")
        hook = compiler.set_eval_frame(None) if compiler else None
        try:
            if self.lock.acquire(timeout=1):
                try:
                    note(*args)
                finally:
                    self.lock.release()
        except Exception:
            pass
        finally:
            if compiler:
                compiler.set_eval_frame(hook)

    def entered(self, frame: FrameType) -> bool:
        """Returns whether later calls of the same code can matter."""
        code = frame.f_code
        if is_operator_call(code):
            self.quietly(self.note_operator, frame)
        elif self.watches(code.co_filename):
            self.quietly(self.note_function, frame)
        else:
            return False
        return True

    def leave_marks(self) -> None:
        """They tell why no call was recorded, if none is."""
        for name in ["python"] + ["torch"] * hasattr(sys.modules.get("torch"), "ops"):
            with contextlib.suppress(OSError):
                open(os.path.join(self.folder, name), "w").close()


def is_operator_call(code: CodeType) -> bool:
    return code.co_name == "__call__" and code.co_filename.endswith(OPERATORS)


def is_built_by_user(file: str) -> bool:
    return not INSTALLED.search(file) and "lib-dynload" not in file


def short_name(dtype: Any) -> str:
    return str(dtype).rpartition(".")[2]


def write_arguments(path: str, arguments: Any, size: int) -> str:
    """Returns why they cannot be saved, or nothing."""
    too_large = f"its arguments take more than {MOST_BYTES >> 20} MB"
    if size > MOST_BYTES:
        return too_large
    buffer = LimitedBuffer()
    try:
        sys.modules["torch"].serialization.save(
            arguments, buffer, _use_new_zipfile_serialization=False
        )
    except TooLarge:
        return too_large
    except Exception as error:
        return f"its arguments cannot be saved: {error}"
    with open(path, "wb") as file:
        file.write(buffer.getbuffer())
    return ""


def start(folder: str) -> None:
    recorder = Recorder(folder)
    recorder.leave_marks()
    atexit.register(recorder.leave_marks)
    loading.prepare_triton()
    loader: Any = importlib.machinery.ExtensionFileLoader
    execute = loader.exec_module

    def load_and_wrap(self: Any, module: ModuleType) -> None:
        execute(self, module)
        recorder.wrap_bindings(module)

    loader.exec_module = load_and_wrap
    if sys.version_info >= (3, 12):
        monitoring, tool = sys.monitoring, 4  # an id that is set aside for no other kind of tool

        def on_start(code: CodeType, offset: int) -> Any:
            return None if recorder.entered(sys._getframe(1)) else monitoring.DISABLE

        monitoring.use_tool_id(tool, "tensormod")
        monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
        monitoring.set_events(tool, monitoring.events.PY_START)
    else:
        ignored: set[str] = set()

        def on_event(frame: FrameType, event: str, argument: Any) -> None:
            if event == "call" and (file := frame.f_code.co_filename) not in ignored:
                if not recorder.entered(frame) and not file.endswith(OPERATORS):
                    ignored.add(file)

        threading.setprofile(on_event)
        sys.setprofile(on_event)

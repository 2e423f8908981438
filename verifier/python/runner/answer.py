"""Turns a request into a call, and what the call leaves into a reply."""

from __future__ import annotations

import contextlib
import dis
import io
import json
import operator
import os
import random
import struct
import sys
import zlib
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import torch

from . import replay
from . import wire as w
from .entries import list_entries
from .launches import Launches
from .own_tensors import OwnTensors
from .replay import libc
from .trace import Tracer

LIST_ENTRIES = -2
M_PERTURB = -6
FORMATS = ["contiguous_format", "preserve_format", "channels_last", "channels_last_3d"]
NUDGE_IN_ULPS = 2
TRITON_INTERPRETER = "triton.runtime.interpreter"


def make_value(datum: w.Datum, kind: str) -> Any:
    if datum.kind == w.TEXT:
        return datum.data[:-1].decode(errors="replace")
    number = struct.unpack("d", datum.data)[0]
    if kind == "dtype":
        return w.DTYPES[int(number)]
    if kind == "format":
        return getattr(torch, FORMATS[int(number) % len(FORMATS)])
    if kind == "device":
        return torch.device("cuda" if number == w.CUDA else "cpu")
    is_real = w.DTYPES[datum.dtype] == torch.double
    return bool(number) if kind == "bool" else number if is_real else int(number)


def nudged(tensor: torch.Tensor, seed: int) -> torch.Tensor:
    """As if it had been rounded otherwise."""
    if tensor.dtype not in w.DTYPES or not tensor.is_floating_point():
        return tensor
    steps = torch.randint(-1, 2, tensor.shape, generator=torch.Generator().manual_seed(seed))
    factors = 1 + steps.double() * NUDGE_IN_ULPS * torch.finfo(tensor.dtype).eps
    values = tensor.detach().clone()
    return replay.alike(tensor, values.copy_(values.double().cpu() * factors))


def random_state() -> Any:
    states: list[Any] = [torch.rand(()).item(), random.random(), libc.rand()]
    if torch.cuda.is_initialized():
        states += [state.tolist() for state in torch.cuda.get_rng_state_all()]
    if "numpy.random" in sys.modules:
        states += sys.modules["numpy.random"].get_state()[2:]
    return states


def copying_view(view: Any) -> Any:
    def copy_if_needed(tensor: torch.Tensor, *sizes: Any, **options: Any) -> torch.Tensor:
        try:
            return view(tensor, *sizes, **options)
        except RuntimeError:
            return view(tensor.contiguous(), *sizes, **options)

    return copy_if_needed


def can_change(label: str, value: Any) -> bool:
    """Whether what a call computes may be left in this part of an argument."""
    return isinstance(value, torch.Tensor) or (isinstance(value, float) and "." in label)


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(": ")


class Answerer:
    def __init__(self, job: dict[str, Any], wire: w.Wire, module: ModuleType | None) -> None:
        self.job, self.wire, self.module = job, wire, module
        self.entries = list_entries(module) if module else []
        self.tracer = Tracer(job["roots"], job["sites"])
        self.launches = Launches()
        self.is_spent = False  # The next call needs a new process.

    def generated_call(self, data: Iterator[w.Datum]) -> replay.Call:
        entry = self.entries[self.wire["entry"]]
        parameters = entry["parameters"][: len(entry["parameters"]) - self.wire["omitted"]]
        call = replay.Call(operator.attrgetter(entry["attribute"])(self.module), {}, {})
        tensors: list[Any] = []

        def make(datum: w.Datum, kind: str) -> Any:
            if datum.kind == w.LIST:
                return [make(next(data), kind) for _ in range(datum.count)]
            if datum.kind != w.TENSOR:
                return None if datum.kind == w.NONE else make_value(datum, kind)
            poison = self.wire["poison"]
            tensors.append(tensors[datum.same - 1] if datum.same else w.make_tensor(datum, poison))
            return tensors[-1]

        for parameter in parameters:
            arguments = call.keywords if parameter["keyword"] else call.positional
            arguments[parameter["name"]] = make(next(data), parameter["kind"])
        return call

    def module_state(self) -> dict[str, list[bytes]]:
        """The variables of the changed modules and of their classes, and PyTorch's own."""
        variables: dict[str, Any] = {"default dtype": torch.get_default_dtype()}
        for module in self.tracer.changed_modules():
            for name, value in list(vars(module).items()):
                # Triton's interpreter adds its own globals to those of a kernel.
                if value is not getattr(sys.modules.get(TRITON_INTERPRETER), name, module):
                    variables[name] = value
                if isinstance(value, type) and value.__module__ == module.__name__:
                    variables.update({f"{name}.{key}": v for key, v in vars(value).items()})
        state = {}
        for name, value in variables.items():
            is_data = isinstance(value, torch.nn.Module) or not callable(value)
            is_kernel = any(kind.__module__.startswith("triton.") for kind in type(value).__mro__)
            if is_data and not is_kernel and not name.endswith("__"):
                reply = w.Reply()
                for label, item in replay.leaves(f"the global {name}", value):
                    reply.add(label, item, w.SIDE_EFFECT)
                state[name] = reply.values
        return state

    def observe(
        self, call: replay.Call, request: list[w.Datum], options: dict[str, bytes]
    ) -> w.Reply:
        layouts = {
            d.label: replay.Layout(
                d.strides, d.offset, [i for i in range(len(d.sizes)) if d.shares >> i & 1]
            )
            for d in request
            if d.kind == w.LAYOUT
        }

        seeds = [int(option.split()[1]) for option in options if option.startswith("nudged ")]

        def prepare(tensor: torch.Tensor) -> torch.Tensor:
            tensor = replay.untracked(tensor) if "forward only" in options else tensor
            return nudged(tensor, seeds[0]) if seeds else tensor

        call.isolated = self.job["compares_layouts"]
        if "own tensors" in options:
            call.contexts = [OwnTensors(packs=options["own tensors"] == b"packed")]
        reply, unused = w.Reply(), set(layouts)
        marks = {replay.ARGUMENT: w.INPUT, replay.HELD: w.INPUT | w.SIDE_EFFECT, replay.RESULT: 0}
        for role, label, value in replay.run(call, layouts, prepare):
            unused.discard(label)
            if call.isolated and isinstance(value, int):
                # It may well be a stride, or a test of one, which only a sweep allows for.
                if role == replay.RESULT and "counts integers" in options:
                    reply.add(label, int(value), 0)
            elif not call.isolated or role == replay.RESULT or can_change(label, value):
                reply.add(label, value, marks.get(role, w.INPUT))
        if unused:
            raise w.Unmodelled(f"{unused.pop()} could not be given another layout")
        return reply

    def answer(self) -> None:
        wire = self.wire
        if wire["entry"] == LIST_ENTRIES:
            return wire.reply([w.text("", json.dumps(self.entries)).pack()])
        request = list(w.unpack(bytes(wire.view("request")[: wire["request_bytes"]])))
        options = {datum.label: datum.data for datum in request if datum.kind == w.OPTION}
        if any(datum.marks & w.GUESSED for datum in request):
            os.chdir(bytes(wire.view("scratch_folder")).partition(b"\0")[0])
        torch.set_grad_enabled(True)
        if "recorded" not in options:
            call = self.generated_call(iter(request))
        else:
            try:
                call = replay.load_call(os.fsdecode(options["recorded"]))
            except Exception as error:
                raise w.Unmodelled(f"it could not be loaded: {describe_error(error)}") from error
        compares_layouts = self.job["compares_layouts"]
        replay.reseed()
        before = random_state() if compares_layouts else self.module_state()
        with contextlib.ExitStack() as stack:
            if wire["release"] == self.job["forgiving_release"]:
                stack.enter_context(replay.patched(torch.Tensor, "view", copying_view))
            else:
                stack.enter_context(replay.checking_fakes())
            if TRITON_INTERPRETER in sys.modules and compares_layouts:
                executor = sys.modules[TRITON_INTERPRETER].GridExecutor
                self.launches.recalls = "recalls launches" in options
                stack.enter_context(replay.patched(executor, "__call__", self.launches.wrap))
            printed = stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
            stack.enter_context(self.tracer.following(wire))
            libc.mallopt(M_PERTURB, wire["poison"] ^ 0xFF)  # New memory gets the complement.
            stack.callback(libc.mallopt, M_PERTURB, 0)
            reply = self.observe(call, request, options)
        if not compares_layouts:
            reply.add("what it prints", printed.getvalue(), w.SIDE_EFFECT)
            reply.add("the next random number", torch.rand(()).item(), w.SIDE_EFFECT)
            for name, values in self.module_state().items():
                if values != before.get(name):
                    reply.values += values
                    self.is_spent = True
        elif random_state() != before:
            # Random numbers fill memory in its order, so they must count as varying.
            reply.add("its random numbers", wire["poison"], w.SIDE_EFFECT)
        wire.reply(reply.values)

    def answer_safely(self) -> None:
        try:
            self.answer()
        except w.Unmodelled as lack:
            self.wire.end(w.UNMODELLED, str(lack))
        except BaseException as error:  # Code may exit, or raise one of pytest's outcomes.
            message = describe_error(error)
            self.is_spent = "CUDA error" in message  # A kernel has strayed, which is no refusal.
            self.wire.end(w.CRASHED if self.is_spent else w.THREW, message)
            tripped = "view size is not compatible" in message
            self.wire["blames_temporary"] = tripped or isinstance(error, replay.FakeMismatch)
            if self.is_own(error):
                self.wire["error_type"] = str(zlib.crc32(message.encode(errors="replace")))

    def is_own(self, error: BaseException) -> bool:
        """Whether a `raise` or an `assert` in the code under test chose its type and words."""
        last: Any = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        raises = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        return raises and bool(self.tracer.files.get(code.co_filename))

"""Imports PyTorch once, and forks a runner for each set of descriptors that arrives on standard
input. A runner speaks the protocol of harness/runner.cpp."""

from __future__ import annotations

import contextlib
import gc
import importlib
import importlib.machinery
import importlib.util
import json
import linecache
import os
import resource
import signal
import socket
import sys
import warnings
from types import CodeType, ModuleType
from typing import Any, NoReturn

from . import loading

RESTART = -3
STATUS_TO_STOP = 122
CPU_SECONDS_TO_HANG, SECONDS_TO_HANG = 60, 600


def overlay(texts: dict[str, str]) -> None:
    """Makes files seem to hold other texts: to imports, and to Triton, which reads its kernels."""
    loader: Any = importlib.machinery.SourceFileLoader
    get_code = loader.get_code

    def get_overlaid_code(self: Any, name: str) -> CodeType:
        stand_in = texts.get(os.path.realpath(self.path))
        if not stand_in:
            return get_code(self, name)  # type: ignore[no-any-return]
        with open(stand_in, "rb") as file:
            text = importlib.util.decode_source(file.read())
        lines = [line + "\n" for line in text.split("\n")]
        linecache.cache[self.path] = len(text), None, lines, self.path
        return compile(text, self.path, "exec", dont_inherit=True)

    loader.get_code = get_overlaid_code


def load_file(path: str) -> ModuleType:
    """As a part of its package, if it has one."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    parts = [] if name == "__init__" else [name]
    while os.path.exists(os.path.join(folder, "__init__.py")):
        folder, name = os.path.split(folder)
        parts.insert(0, name)
    sys.path += [folder, os.getcwd()]
    name = ".".join(parts)
    is_taken = name in sys.modules or (len(parts) == 1 and name in sys.stdlib_module_names)
    return loading.load_module("__main__" if is_taken else name, path)


def warm_up() -> None:
    """PyTorch imports these in the first call that needs them, which each new child would repeat."""
    definitions = getattr(sys.modules.get("torch._library.custom_ops"), "OPDEFS", {})
    has_operators = any(
        not op._init_fn.__module__.startswith("torch.") for op in definitions.values()
    )
    names = ["torch.fx.experimental.symbolic_shapes"] + ["torch._dynamo"] * has_operators
    for name in names:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    gc.freeze()  # Or each child's first collection would copy every page.


class Runner:
    def __init__(self, job: dict[str, Any], path: str, channel: int, shared: int) -> None:
        from .wire import Wire

        self.job, self.path, self.channel = job, path, channel
        self.wire = Wire(shared, job["fields"])
        self.answerer: Any = None
        self.problem = ""

    def load(self) -> None:
        from .answer import Answerer, describe_error

        signal.alarm(SECONDS_TO_HANG)
        try:
            self.answerer = Answerer(
                self.job, self.wire, load_file(self.path) if self.path else None
            )
            warm_up()
        except BaseException as error:
            self.problem = f"it could not be imported: {describe_error(error)}"
        signal.alarm(0)

    def serve(self) -> NoReturn:
        from .trace import STATUS_TO_RESTART
        from .wire import UNMODELLED

        while os.read(self.channel, 1):
            if self.wire["entry"] == RESTART:
                os._exit(STATUS_TO_RESTART)
            if not self.answerer and not self.problem:
                self.load()
            signal.alarm(SECONDS_TO_HANG)
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_TO_HANG)
            if self.problem:
                self.wire.end(UNMODELLED, self.problem)
            else:
                self.answerer.answer_safely()
            signal.alarm(0)
            if self.answerer and self.answerer.is_spent:
                os._exit(STATUS_TO_RESTART)
            os.write(self.channel, b"\0")
        os._exit(STATUS_TO_STOP)

    def supervise(self, preloads: bool) -> NoReturn:
        from .trace import STATUS_TO_RESTART
        from .wire import CRASHED, HUNG

        # A side that is never asked anything costs nothing.
        with socket.socket(fileno=os.dup(self.channel)) as channel:
            if channel.recv(1, socket.MSG_PEEK) and preloads:
                self.load()
        while True:
            child = os.fork()
            if child == 0:
                self.serve()
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == STATUS_TO_STOP:
                os._exit(0)
            if status < 0:
                hung = -status in (signal.SIGALRM, signal.SIGPROF)
                self.wire.end(HUNG if hung else CRASHED, signal.strsignal(-status) or "")
            elif status != STATUS_TO_RESTART:
                self.wire.end(CRASHED, f"exit status {status}")
            os.write(self.channel, b"\0")


def main(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        job = json.load(file)
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    if job["sites"] and sys.version_info < (3, 11):
        sys.exit("only Python 3.11 and later can tell whether a change has run")
    for record in job["records"][:1]:
        loading.enter(record)
    overlay(job["texts"])
    loading.prepare_triton()
    import torch

    from . import answer  # noqa: F401

    torch.set_num_threads(1)  # Threads do not survive a fork.
    preloads = torch.cuda.device_count() == 0  # Nor does a GPU, which an import may wake.
    for record in job["records"] if preloads else ():
        with contextlib.suppress(BaseException):  # The call itself will say what is wrong.
            loading.enter(record)
            loading.load_function(record)
    warm_up()
    control.send(b"\0")
    while True:
        message, descriptors, _, _ = socket.recv_fds(control, 1 << 16, 3)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG if descriptors else 0)[0]:
                pass
        if not descriptors:
            os._exit(0)
        if os.fork() == 0:
            channel, shared, errors = descriptors
            os.dup2(errors, 1)
            os.dup2(errors, 2)
            Runner(job, os.fsdecode(message[:-1]), channel, shared).supervise(preloads)
        for descriptor in descriptors:
            os.close(descriptor)

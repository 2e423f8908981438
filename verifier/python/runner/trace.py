"""Tells `verify` which lines and which changed places a call has run."""

from __future__ import annotations

import contextlib
import dis
import inspect
import os
import sys
import zlib
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from .wire import HUNG, Wire

BLOCKS_PER_LINE = 500  # what `verify` counts its effort in
STATUS_TO_RESTART = 121
Span = tuple[Any, ...]


def span_of(instruction: Any) -> Span:
    line, last_line, column, end = instruction.positions
    return ((line, column), (last_line, end)) if column is not None else ()


def spans_in(code: CodeType) -> Iterator[Span]:
    yield from filter(None, map(span_of, dis.get_instructions(code)))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from spans_in(constant)


def is_branch(name: str) -> bool:
    return "JUMP" in name and "_IF_" in name


class Tracer:
    """A changed token has run when the narrowest instruction that covers it has. For the tokens of
    a condition, the branch that follows must also have gone each way."""

    def __init__(self, roots: list[str], sites: dict[str, list[list[int]]]) -> None:
        self.roots, self.sites = roots, sites
        self.files: dict[str, tuple[int, dict[Span, list[tuple[int, int]]]] | None] = {}
        self.plans: dict[tuple[str, CodeType], dict[Any, list[int]]] = {}
        self.modules: list[Any] = []
        self.module_count = 0

    def locate(self, name: str) -> tuple[int, dict[Span, list[tuple[int, int]]]] | None:
        path = os.path.realpath(name)
        if not any((path + "/").startswith(root + "/") for root in self.roots):
            return None
        if "-packages/" in path and not any("-packages/" in root for root in self.roots):
            return None
        wanted: dict[Span, list[tuple[int, int]]] = {}
        if self.sites.get(path):
            loader = sys.modules["importlib.machinery"].SourceFileLoader("", path)
            spans = set(spans_in(loader.get_code("")))
            for site, outcome, line, column, last_line, end in self.sites[path]:
                around = [s for s in spans if s[0] <= (line, column) and (last_line, end) <= s[1]]
                narrowest = min(around, key=lambda s: (s[1], -s[0][0], -s[0][1]), default=None)
                wanted.setdefault(narrowest or (None,), []).append((site, outcome))
        return zlib.crc32(os.fsencode(os.path.basename(path))), wanted

    def changed_modules(self) -> list[Any]:
        if self.module_count != len(sys.modules):
            self.module_count = len(sys.modules)
            names = {os.path.basename(path) for path in self.sites}
            modules = [m for m in list(sys.modules.values()) if type(m) is type(os)]
            files = [(m, vars(m).get("__file__") or "") for m in modules]
            alike = [(m, file) for m, file in files if os.path.basename(file) in names]
            self.modules = [m for m, file in alike if os.path.realpath(file) in self.sites]
        return self.modules

    def plan(
        self, code: CodeType, wanted: dict[Span, list[tuple[int, int]]]
    ) -> dict[Any, list[int]]:
        """The sites that each offset reaches. A branch's are under (offset, whether it fell
        through), and its target under (offset, None)."""
        plan: dict[Any, list[int]] = {}
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for index, step in enumerate(steps):
            for site, outcome in wanted.get(span_of(step), ()):
                branches = (i for i in range(index, len(steps)) if is_branch(steps[i].opname))
                branch = next(branches, None) if outcome else None
                if branch is None:
                    plan.setdefault(step.offset, []).append(site)
                    continue
                plan.setdefault((steps[branch].offset, outcome == 1), []).append(site)
                plan[steps[branch].offset, None] = [steps[branch].argval]
        return plan

    @contextlib.contextmanager
    def following(self, wire: Wire) -> Iterator[None]:
        coverage, reached = wire.view("coverage"), wire.view("reached")
        most_lines, lines = wire["most_blocks"] // BLOCKS_PER_LINE, 0

        def on_call(frame: FrameType, event: str, argument: Any) -> Any:
            code = frame.f_code
            name = code.co_filename
            if name not in self.files:
                self.files[name] = self.locate(name) if os.path.isfile(name) else None
            file = self.files[name]
            if not file or not code.co_flags & inspect.CO_NEWLOCALS:  # as in an import
                return None
            if (name, code) not in self.plans:
                self.plans[name, code] = self.plan(code, file[1]) if file[1] else {}
            plan, salt, last = self.plans[name, code], file[0], -1

            def on_step(frame: FrameType, event: str, argument: Any) -> Any:
                nonlocal lines, last
                if event == "line":
                    slot = (salt + (frame.f_lineno or 0)) % len(coverage)
                    coverage[slot] = min(coverage[slot] + 1, 255)
                    lines += 1
                    if lines > most_lines:
                        wire["blocks"] = lines * BLOCKS_PER_LINE
                        wire.end(HUNG, "it ran for too long")
                        os._exit(STATUS_TO_RESTART)
                elif event == "opcode":
                    offset = frame.f_lasti
                    while code.co_code[offset] == dis.EXTENDED_ARG:
                        offset += 2
                    fell_through = [frame.f_lasti] != plan.get((last, None))
                    for site in (*plan.get(offset, ()), *plan.get((last, fell_through), ())):
                        reached[site] = 1
                    last = offset
                return on_step

            frame.f_trace = on_step
            frame.f_trace_opcodes = bool(plan)
            return on_step

        # Python 3.12 reports instructions only if some frame has asked before tracing starts.
        sys._getframe().f_trace_opcodes = bool(self.sites)
        sys.settrace(on_call if most_lines else None)
        try:
            yield
        finally:
            sys.settrace(None)
            wire["blocks"] = lines * BLOCKS_PER_LINE

#!/usr/bin/env python3
"""Time tensormod's commands beside their peers, in one run, and fail on a missed target.

    speed.py tree TREE AST_GREP    check and fix on a source tree, beside ast-grep and ripgrep
    speed.py edits TREE AST_GREP   check with an empty cache, and after one file changes
    speed.py file FILE             one ordinary file, through check and the language server
    speed.py clang FILE... -- FLAGS...   --clang always, beside clang-tidy given FLAGS
    speed.py growth TREE           ten times the tree, and single files with 100,000 sites

Each figure is the median of several runs. No command writes to the given files, and only `edits`
finds reports in the cache.
"""

import json
import os
import pathlib
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple

BENCH = pathlib.Path(__file__).resolve().parent
TOOL = os.environ.get("TENSORMOD", str(BENCH.parent / "build" / "tensormod"))
LIKE = "(empty|zeros|ones|full|rand|randn|randint)_like"
SOURCES = (".py", ".cpp", ".cc", ".cu", ".cuh", ".h", ".hpp", ".mm", ".hip")


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def run_once(command: Sequence[str], worst_status: int) -> Cost:
    # GNU time, because a child of Python starts with Python's own memory.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        timed = ["time", "-q", "-f", "%M", "-o", report.name, *command]
        child = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) > worst_status:
            sys.exit(f"failed: {' '.join(command)}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(report.read()) / 1024)


def forget_reports() -> None:
    shutil.rmtree(pathlib.Path(os.environ["TENSORMOD_CACHE_DIR"], "check"), ignore_errors=True)


def measure(
    name: str,
    command: Sequence[str],
    runs: int = 7,
    prepare: Callable[[], object] = forget_reports,
    worst_status: int = 1,
) -> Cost:
    costs = []
    for _ in range(runs):
        prepare()
        costs.append(run_once(command, worst_status))
    cost = Cost(*(statistics.median(column) for column in zip(*costs, strict=True)))
    print(f"{name:40} {cost.wall:8.3f} s {cost.cpu:8.3f} CPU s {cost.mebibytes:6.0f} MiB")
    return cost


def meets(name: str, value: float, limit: float) -> bool:
    print(f"  {name}: {value:.3g} (target {limit:g}){'' if value <= limit else ' MISSED'}")
    return value <= limit


def copy_sources(tree: str, copy: pathlib.Path) -> None:
    def others(folder: str, names: list[str]) -> list[str]:
        return [n for n in names if not n.endswith(SOURCES) and not os.path.isdir(f"{folder}/{n}")]

    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(tree, copy, ignore=others, symlinks=True)


def time_peer(tree: str, ast_grep: str) -> Cost:
    rules = str(BENCH / "ast-grep" / "sgconfig.yml")
    return measure("ast-grep", [ast_grep, "scan", "-c", rules, tree], runs=3)


def time_tree(scratch: pathlib.Path, tree: str, ast_grep: str) -> bool:
    floor = measure("ripgrep, literal search", ["rg", "-c", "-e", LIKE, "-e", "Resize", tree])
    peer = time_peer(tree, ast_grep)
    check = measure("check", [TOOL, "check", tree])
    for form in ("concise", "json", "sarif", "github", "gitlab"):
        measure(f"check --format {form}", [TOOL, "check", "--format", form, tree], runs=3)
    baseline = str(scratch / "baseline")
    measure("check --write-baseline", [TOOL, "check", "--write-baseline", baseline, tree], runs=3)
    measure("check --baseline", [TOOL, "check", "--baseline", baseline, tree], runs=3)
    fix = [TOOL, "fix", "--clang", "never", "--assume-strided"]
    measure("fix --diff", [*fix, "--diff", tree], runs=3)
    copy = scratch / "copy"
    measure("fix", [*fix, str(copy)], runs=3, prepare=lambda: copy_sources(tree, copy))
    print(
        f"  ast-grep takes {peer.cpu / check.cpu:.1f}x the CPU and {peer.wall / check.wall:.1f}x the time"
    )
    print(f"  check takes {check.cpu / floor.cpu:.1f}x ripgrep's CPU")
    return all(
        [
            meets("share of ast-grep's time", check.wall / peer.wall, 1 / 10),
            meets("MiB", check.mebibytes, 150),
        ]
    )


def time_edits(scratch: pathlib.Path, tree: str, ast_grep: str) -> bool:
    copy = scratch / "copy"
    copy_sources(tree, copy)
    files = sorted(path for path in copy.rglob("*") if path.suffix in SOURCES and path.is_file())
    files = [path for path in files if not path.is_symlink()]
    draw = random.Random(0)

    def edit() -> None:
        path = draw.choice(files)
        path.write_bytes(b"\n" + path.read_bytes())

    check = [TOOL, "check", "--clang", "never", str(copy)]
    peer = time_peer(str(copy), ast_grep)
    first = measure("check, empty cache", check)
    measure("check, nothing changed", check, prepare=lambda: None)
    edited = measure("check, one file changed", check, runs=31, prepare=edit)
    return all(
        [
            meets("first run's share of ast-grep's time", first.wall / peer.wall, 1 / 3),
            meets("share after an edit", edited.wall / peer.wall, 1 / 20),
        ]
    )


def send(stream: IO[bytes], method: str, params: object, **request: int) -> None:
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **request}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def wait_for(stream: IO[bytes], word: bytes) -> None:
    while True:
        length = int(stream.readline().split()[1])
        stream.readline()
        if word in stream.read(length):
            return


def time_file(path: str) -> bool:
    check = measure("check, one file", [TOOL, "check", path], runs=31)
    file = pathlib.Path(path).resolve()
    with subprocess.Popen([TOOL, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        send(server.stdin, "initialize", {"capabilities": {}}, id=1)
        wait_for(server.stdout, b"capabilities")
        replies = []
        for version in range(31):
            text = file.read_text() + "\n" * (version + 1)  # as if edited
            document = {"uri": file.as_uri(), "version": version, "text": text}
            start = time.perf_counter()
            send(server.stdin, "textDocument/didOpen", {"textDocument": document})
            wait_for(server.stdout, b"publishDiagnostics")
            replies.append(time.perf_counter() - start)
        server.stdin.close()
    print(f"{'language server, one reply':40} {statistics.median(replies):8.3f} s")
    return meets("milliseconds", check.wall * 1000, 10)


def time_clang(scratch: pathlib.Path, files: Sequence[str], flags: Sequence[str]) -> bool:
    passed = True
    for file in files:
        print(file)
        os.environ["TENSORMOD_CACHE_DIR"] = tempfile.mkdtemp(dir=scratch)
        check = [TOOL, "check", "--clang", "always", file]
        measure("cold cache", check, runs=1)
        warm = measure("warm cache", check, runs=3)
        summary = subprocess.run(check, capture_output=True, text=True, check=False).stderr
        if "with Clang on 1" not in summary:
            sys.exit(f"Clang did not parse {file}, so its time says nothing: {summary}")
        tidy = os.environ.get("CLANG_TIDY", "clang-tidy")
        peer = measure(
            "clang-tidy, one check",
            [tidy, "--checks=-*,modernize-shrink-to-fit", file, "--", *flags],
            runs=1,
            worst_status=0,  # It stops early on a file that does not compile.
        )
        passed &= meets("share of clang-tidy's time", warm.wall / peer.wall, 1 / 20)
    return passed


def many_sites(count: int) -> str:
    lines = (f"  auto y{i} = at::zeros_like(x.contiguous());\n" for i in range(count))
    return f"void f(at::Tensor x) {{\n{''.join(lines)}}}\n"


def many_blocks(count: int) -> str:
    blocks = (f"#ifdef A{i}\n  AT_CHECK(x.data<float>());\n#endif\n" for i in range(count))
    return f"#include <ATen/ATen.h>\nvoid f(at::Tensor x) {{\n{''.join(blocks)}}}\n"


def many_cells(count: int) -> str:
    cell = {"cell_type": "code", "source": ["import torch\n", "torch.ones_like(torch.ones(2))"]}
    return json.dumps({"cells": [cell] * count, "nbformat": 4}, indent=1)


def many_calls(count: int) -> str:
    functions = (
        f"def f{i}(x, n):\n    if n: f{(i + 1) % count}(x, n - 1); f{i * 7 % count}(x, n - 1)\n"
        f"    launch(x.data_ptr(), torch.empty_like(x).data_ptr())\n"
        for i in range(count)
    )
    return f"import torch\n{''.join(functions)}"


LARGE_FILES = {
    "calls.py": ("functions in a circle", many_calls),
    "sites.cpp": ("sites in a function", many_sites),
    "blocks.cpp": ("#ifdef blocks", many_blocks),
    "cells.ipynb": ("notebook cells", many_cells),
}


def time_growth(scratch: pathlib.Path, tree: str) -> bool:
    forest = scratch / "forest"
    for index in range(10):
        copy_sources(tree, forest / str(index))
    one = measure("the tree", [TOOL, "check", "--clang", "never", str(forest / "0")], runs=3)
    ten = measure("ten times the tree", [TOOL, "check", "--clang", "never", str(forest)], runs=3)
    passed = meets("growth in time", ten.cpu / one.cpu, 15)
    for name, (label, write) in LARGE_FILES.items():
        costs = []
        for count in (10_000, 100_000):
            file = scratch / f"{name}{count}" / name
            file.parent.mkdir()
            file.write_text(write(count))
            command = [TOOL, "fix", "--diff", "--clang", "never", str(file)]
            costs.append(measure(f"fix --diff, {count} {label}", command, runs=3))
        passed &= meets("growth in time", costs[1].cpu / costs[0].cpu, 15)
    return passed


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        os.environ["TENSORMOD_CACHE_DIR"] = str(scratch / "cache")
        match sys.argv[1:]:
            case ["tree", tree, ast_grep]:
                return not time_tree(scratch, tree, ast_grep)
            case ["edits", tree, ast_grep]:
                return not time_edits(scratch, tree, ast_grep)
            case ["file", path]:
                return not time_file(path)
            case ["clang", *rest] if "--" in rest:
                split = rest.index("--")
                return not time_clang(scratch, rest[:split], rest[split + 1 :])
            case ["growth", tree]:
                return not time_growth(scratch, tree)
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main())

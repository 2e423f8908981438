#!/usr/bin/env python3
"""Score a linter on layout bugs that public projects fixed.

    fixes.py CLONES LIST 'tensormod check --clang never --format concise --select RULES'

A bug is found if a finding stands in one of its places before the fix, and its files have fewer
findings after it. CLONES is as for hazards.py. The lists are model-labelled from the diffs. Only
totals are printed, so that a list can be scored without being learnt from.
"""

import collections
import csv
import pathlib
import re
import subprocess
import sys
import tempfile

from hazards import find_clone, source_tree


def findings(clone: pathlib.Path, commit: str, command: str) -> list[tuple[str, int]]:
    with tempfile.TemporaryDirectory() as folder:
        tree = source_tree(clone, commit, pathlib.Path(folder))
        done = subprocess.run(command, shell=True, cwd=tree, capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(f"{commit}: {done.stderr.decode(errors='replace')}")
    places = re.findall(r"^(\S[^:]*):(\d+):\d+: ", done.stdout.decode(errors="replace"), re.M)
    return [(path, int(line)) for path, line in places]


def is_found(clone: pathlib.Path, commit: str, places: str, command: str) -> bool:
    ranges = re.findall(r"([^,]+):(\d+)-(\d+)", places)
    files = {path for path, _, _ in ranges}
    before, after = (
        [each for each in findings(clone, version, command) if each[0] in files]
        for version in (f"{commit}^", commit)
    )
    return len(after) < len(before) and any(
        path == file and int(first) <= line <= int(last)
        for path, line in before
        for file, first, last in ranges
    )


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    clones, listed, command = sys.argv[1:]
    results: dict[str, list[bool]] = collections.defaultdict(list)
    with open(listed, encoding="utf-8") as rows:
        for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE):
            clone = find_clone(pathlib.Path(clones), row["repo"])
            kind = "views" if row["kind"].startswith("view") else "silent"
            results[kind].append(is_found(clone, row["commit"], row["places"], command))
    print("; ".join(f"{kind} {sum(found)}/{len(found)}" for kind, found in results.items()))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Times the interpreter against spirv-val, on the candidates of one reduction.

    bench/interpreter.py MODULE --through CMD [--data ...] [--size ...]

A search starts spirv-val for each candidate, and calls the interpreter in process. So the time that
`spv-reduce` takes to start is given apart. The rest still includes reading, checking and printing.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

REDUCER = Path(__file__).resolve().parent.parent / "target/release/spv-reduce"
REPEATS = 9


def milliseconds(command: list[str | Path]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        times.append(1000 * (time.perf_counter() - start))
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("module", type=Path)
    parser.add_argument("--through", required=True)
    parser.add_argument("--size", default="16x16")
    arguments, data = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reduce = [REDUCER, arguments.module, "--wrong-code", "--through", arguments.through, "-q"]
        kept = ["--temp-file-prefix", folder / "candidate", "-o", folder / "result.spv"]
        # With the interface kept, the same values fill the same places in every candidate.
        flags = ["--size", arguments.size, *data]
        subprocess.run([*reduce, *kept, *flags, "--keep-interface"], check=True)

        candidates = sorted(folder.glob("candidate*.spv"))
        started, interpreted, validated = [], [], []
        for path in candidates:
            started.append(milliseconds([REDUCER, "--version"]))
            interpreted.append(milliseconds([REDUCER, "run", path, *flags]) - started[-1])
            validated.append(milliseconds(["spirv-val", path]))

    for label, times in (("start", started), ("interpreter", interpreted), ("spirv-val", validated)):
        print(f"{label}: median {statistics.median(times):.1f} ms, most {max(times):.1f} ms")
    quicker = sum(ours < theirs for ours, theirs in zip(interpreted, validated))
    print(f"the interpreter is quicker on {quicker} of {len(candidates)} candidates")


if __name__ == "__main__":
    main()

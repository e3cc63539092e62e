#!/usr/bin/env python3
"""Shows how the time and memory for one candidate grow with the module, for several shapes."""
import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import shapes

STEPS = 4
ROOT = Path(__file__).resolve().parent.parent


def measure(reducer: Path, module: Path, flags: list[str]) -> tuple[float, float]:
    """Seconds for each candidate and peak megabytes, with a test that only the input passes."""
    command = [str(reducer), module.name, "--test", f"cmp -s {module.name} {{}}", "-q"]
    command += ["--validator=builtin", f"--step-limit={STEPS}", *flags]
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=module.parent)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"spv-reduce failed on {module.name}")
    return (time.monotonic() - start) / STEPS, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reducer", type=Path, default=ROOT / "target/release/spv-reduce")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("flags", nargs="*", help="more flags for spv-reduce, after --")
    args = parser.parse_args()
    print("| Shape | " + " | ".join(f"{size:,}" for size in args.sizes) + " | Last step |")
    print("|---" * (len(args.sizes) + 2) + "|")
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "shape.spv"
        for shape in shapes.SHAPES:
            costs = []
            for size in args.sizes:
                # A child's peak memory includes its parent's, so the building is done elsewhere.
                builder = multiprocessing.Process(target=shapes.write, args=(shape, size, module))
                builder.start()
                builder.join()
                costs.append(min(measure(args.reducer.resolve(), module, args.flags) for _ in range(2)))
            cells = [f"{seconds * 1000:.0f} ms, {megabytes:.0f} MB" for seconds, megabytes in costs]
            growth = ", ".join(f"{new / old:.1f}×" for old, new in zip(*costs[-2:]))
            print(f"| {shape.__name__.replace('_', ' ')} | {' | '.join(cells)} | {growth} |", flush=True)


if __name__ == "__main__":
    main()

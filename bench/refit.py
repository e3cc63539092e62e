#!/usr/bin/env python3
"""Refits the constants of src/search/tuning.rs, one at a time, and leaves the best values there.

A constant whose comment has a line such as `Fit: tests, 0.4 to 1.2.` is tried at a few points of that
range. Each trial rebuilds the program and reduces a set of made-up bugs:

  tests      fewer tests to the end, with no larger results
  forecast   better guesses of the verdicts, by their log loss

The bugs are those of compare.py, seeded ones in any other modules that are given, and real ones: folders
with an in.spv and its test.sh. Report figures on other bugs than these. Needs the tools of compare.py.
"""
import argparse
import json
import math
import random
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import compare

TUNING = compare.ROOT / "src/search/tuning.rs"
CONSTANT = re.compile(
    r"/// Fit: (?P<objective>\w+), (?P<low>\S+) to (?P<high>\S+)\.\n"
    r"pub const (?P<name>\w+): f32 = (?P<value>[^;]+);"
)
STEP = re.compile(r"^step .* chance (?P<chance>[\d.]+): (?P<verdict>.*)$", re.MULTILINE)
POINTS = 5
SIZE_WEIGHT = 3  # A result that is 1% larger must save 3% of the tests.
LEAST_GAIN = 0.005  # Less than this is noise.


@dataclass
class Losses:
    tests: float
    forecast: float


def plant_bug(module: Path, folder: Path, chance: random.Random) -> bool:
    """A test that needs a few of the opcodes in the module's functions. False if it has too few."""
    text = subprocess.run(["spirv-dis", "--no-header", module], capture_output=True, text=True).stdout
    opcodes = sorted(set(re.findall(r"\bOp[A-Z]\w*", text.partition(" OpLabel")[2])))
    if len(opcodes) < 8:
        return False
    (folder / "in.spv").write_bytes(module.read_bytes())
    compare.write_test(chance.sample(opcodes, chance.randint(1, 4)), folder)
    return True


def reduce(folder: Path) -> Losses:
    command = [compare.ROOT / "target/debug/spv-reduce", "in.spv", "--test", "./test.sh", "-v"]
    command += ["--validator=builtin", "--report=report.json"]
    log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
    report = json.loads((folder / "report.json").read_text())

    def surprise(step: re.Match[str]) -> float:
        chance = min(max(float(step["chance"]), 0.01), 0.99)
        return -math.log(chance if step["verdict"] == "interesting" else 1 - chance)

    return Losses(
        tests=math.log(report["tests"]) + SIZE_WEIGHT * math.log(report["after"]["instructions"]),
        forecast=mean(map(surprise, STEP.finditer(log))),
    )


def measure(source: str, folders: list[Path], objective: str) -> float:
    TUNING.write_text(source)
    subprocess.run(["cargo", "build", "--quiet"], cwd=compare.ROOT, check=True)
    with ThreadPoolExecutor() as pool:
        return mean(getattr(losses, objective) for losses in pool.map(reduce, folders))


def refit(source: str, name: str, folders: list[Path]) -> str:
    """The source with the best value for one constant."""
    found = next(match for match in CONSTANT.finditer(source) if match["name"] == name)
    low, high = float(found["low"]), float(found["high"])
    best, to_beat = source, measure(source, folders, found["objective"]) - LEAST_GAIN
    print(f"{name}: {found['value']} gives {to_beat + LEAST_GAIN:.4f}", flush=True)

    for point in range(POINTS):
        value = round(low + (high - low) * (point + 0.5) / POINTS, 2)
        trial = source[: found.start("value")] + str(value) + source[found.end("value") :]
        loss = measure(trial, folders, found["objective"])
        print(f"    {value} gives {loss:.4f}", flush=True)
        if loss < to_beat:
            best, to_beat = trial, loss
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("modules", nargs="*", type=Path, help="SPIR-V binaries to plant bugs in, and real bugs")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these constants or objectives")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    source = TUNING.read_text()
    wanted = [match for match in CONSTANT.finditer(source)
              if not args.only or {match["name"], match["objective"]} & set(args.only)]
    chance = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        folders = []
        for case in [*compare.CASES, *args.modules]:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if isinstance(case, compare.Case):
                compare.prepare(case, folder)
            elif case.is_dir():
                shutil.copytree(case, folder, dirs_exist_ok=True)
            elif not plant_bug(case, folder, chance):
                continue
            folders.append(folder)

        try:
            for match in wanted:
                source = refit(source, match["name"], folders)
        finally:
            TUNING.write_text(source)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Reduces the project's own shaders with spv-reduce and with spirv-reduce, and compares them.

Needs cargo, glslangValidator, spirv-opt, spirv-dis and spirv-reduce on PATH.
"""
import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import plot

ROOT = Path(__file__).resolve().parent.parent
PARTICLES = ROOT / "examples/particles.comp"
HISTOGRAM = ROOT / "reducer-passes/tests/modules/histogram.comp"
MATERIAL = ROOT / "reducer-passes/tests/modules/material.frag"


@dataclass
class Case:
    name: str
    source: Path
    needs: list[str]  # The opcodes that the made-up bug needs, each as often as it is listed.
    optimised: bool = False


CASES = [
    Case("division", PARTICLES, ["OpFDiv"]),
    Case("loop and call", PARTICLES, ["OpLoopMerge", "OpFunctionCall", "OpDot"]),
    Case("remainder", HISTOGRAM, ["OpSMod"]),
    Case("switch and phi", HISTOGRAM, ["OpSwitch", "OpPhi", "OpShiftLeftLogical"], optimised=True),
    Case("texture", MATERIAL, ["OpImageSampleImplicitLod"]),
    Case("kill and derivative", MATERIAL, ["OpKill", "OpDPdx"], optimised=True),
    Case("forty loads", HISTOGRAM, ["OpLoad"] * 40),
    Case("loads and stores", PARTICLES, ["OpLoad"] * 20 + ["OpStore"] * 10 + ["OpAccessChain"] * 10),
]

# Logs each run as the module's instruction count, or as 0 if it is not interesting.
TEST = """#!/bin/sh
spirv-dis --no-header "$1" | awk -v needs='{needs}' '
    {{ seen[$1]++; seen[$3]++ }}
    END {{
        for (i = split(needs, opcode); i > 0; i--) lacks = lacks || seen[opcode[i]]-- < 1
        print lacks ? 0 : NR >>"runs"
        exit lacks
    }}'
"""


@dataclass
class Run:
    curve: list[int]  # After each test, the smallest interesting module so far.
    seconds: float

    def tests_to_reach(self, size: int) -> int:
        return next(test for test, best in enumerate(self.curve, 1) if best <= size)


def prepare(case: Case, folder: Path) -> None:
    commands = [["glslangValidator", "-V", str(case.source), "-o", "in.spv"]]
    commands += [["spirv-opt", "-O", "in.spv", "-o", "in.spv"]] if case.optimised else []
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    write_test(case.needs, folder)


def write_test(needs: list[str], folder: Path) -> None:
    (folder / "test.sh").write_text(TEST.format(needs=" ".join(needs)))
    (folder / "test.sh").chmod(0o755)


def reduce(reducer: str, folder: Path) -> Run:
    """Both tools take the same command line."""
    (folder / "runs").write_text("")
    command = [reducer, "in.spv", "-o", "out.spv", "--step-limit=100000", "--", "./test.sh"]
    start = time.monotonic()
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    seconds = time.monotonic() - start
    if finished.returncode:
        sys.exit(f"{reducer} failed:\n{finished.stderr[-2000:]}")
    curve: list[int] = []
    for size in map(int, (folder / "runs").read_text().split()):
        curve.append(min(curve[-1:] + ([size] if size else [])))
    return Run(curve, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="write size against tests here, as SVG")
    args = parser.parse_args()
    for tool in ("cargo", "glslangValidator", "spirv-opt", "spirv-dis", "spirv-reduce"):
        if not shutil.which(tool):
            sys.exit(f"{tool} is not on PATH; Debian has the tools in spirv-tools and glslang-tools")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    print("| Case | Input | Result | Tests | Seconds | spirv-reduce: result | Tests | Seconds |")
    print("|---" * 8 + "|")
    runs: dict[str, tuple[Run, Run]] = {}
    for case in CASES:
        with tempfile.TemporaryDirectory() as name:
            prepare(case, Path(name))
            ours = reduce(str(ROOT / "target/release/spv-reduce"), Path(name))
            runs[case.name] = (ours, reduce("spirv-reduce", Path(name)))
        cells = [f"{run.curve[-1]} | {len(run.curve)} | {run.seconds:.2f}" for run in runs[case.name]]
        print(f"| {case.name} | {ours.curve[0]} | {' | '.join(cells)} |", flush=True)
    summarise(list(runs.values()))
    if args.plot:
        curves = {name: (ours.curve, peer.curve) for name, (ours, peer) in runs.items()}
        args.plot.write_text(plot.draw(curves))


def summarise(pairs: list[tuple[Run, Run]]) -> None:
    print()
    for name, average in (("Geometric means", geometric_mean), ("Medians", median)):
        size = average(ours.curve[-1] / peer.curve[-1] for ours, peer in pairs)
        fewer = average(len(peer.curve) / len(ours.curve) for ours, peer in pairs)
        faster = average(peer.seconds / ours.seconds for ours, peer in pairs)
        print(f"{name}: {size:.2f} of the size, {fewer:.1f}× fewer tests, {faster:.1f}× faster.")
    if all(ours.curve[-1] <= peer.curve[-1] for ours, peer in pairs):
        sooner = geometric_mean(
            peer.tests_to_reach(peer.curve[-1]) / ours.tests_to_reach(peer.curve[-1])
            for ours, peer in pairs
        )
        print(f"As small as spirv-reduce's result {sooner:.1f}× sooner.")


if __name__ == "__main__":
    main()

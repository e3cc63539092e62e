"""Valid compute shaders of any size, each of which stresses one part of the reducer."""
import sys
from array import array
from collections.abc import Callable
from itertools import count
from pathlib import Path

FUNCTION, FUNCTION_END, CALL, LOAD, STORE, ADD, LESS = 54, 56, 57, 61, 62, 128, 177
LOOP_MERGE, SELECTION_MERGE, LABEL, BRANCH, BRANCH_IF, RETURN = 246, 247, 248, 249, 250, 253
MAIN, VOID, SIGNATURE, INT, BOOL, POINTER, VARIABLE, ONE = range(1, 9)
PREAMBLE: list[tuple[int, ...]] = [
    (17, 1),  # OpCapability Shader
    (14, 0, 1),  # OpMemoryModel Logical GLSL450
    (15, 5, MAIN, int.from_bytes(b"main", "little"), 0),  # OpEntryPoint GLCompute
    (16, MAIN, 17, 1, 1, 1),  # OpExecutionMode LocalSize
    (19, VOID),
    (33, SIGNATURE, VOID),
    (21, INT, 32, 1),
    (20, BOOL),
    (32, POINTER, 6, INT),  # OpTypePointer Private
    (59, POINTER, VARIABLE, 6),
    (43, INT, ONE, 1),
]


class Builder:
    def __init__(self) -> None:
        self.words = array("I")
        self.ids = count(ONE + 1)
        for instruction in PREAMBLE:
            self.emit(*instruction)

    def emit(self, opcode: int, *operands: int) -> None:
        self.words.extend(((len(operands) + 1) << 16 | opcode, *operands))

    def value(self, opcode: int, of_type: int, *operands: int) -> int:
        result = next(self.ids)
        self.emit(opcode, of_type, result, *operands)
        return result

    def begin(self, function: int) -> None:
        self.emit(FUNCTION, VOID, function, 0, SIGNATURE)
        self.emit(LABEL, next(self.ids))

    def end(self) -> None:
        self.emit(RETURN)
        self.emit(FUNCTION_END)

    def increment(self) -> None:
        self.emit(STORE, VARIABLE, self.value(ADD, INT, self.value(LOAD, INT, VARIABLE), ONE))

    def condition(self) -> int:
        return self.value(LESS, BOOL, self.value(LOAD, INT, VARIABLE), ONE)

    def open_selection(self) -> int:
        condition, arm, merge = self.condition(), next(self.ids), next(self.ids)
        self.emit(SELECTION_MERGE, merge, 0)
        self.emit(BRANCH_IF, condition, arm, merge)
        self.emit(LABEL, arm)
        return merge

    def enter(self, label: int) -> None:
        self.emit(BRANCH, label)
        self.emit(LABEL, label)

    def finish(self) -> bytes:
        module = array("I", (0x07230203, 0x10000, 0, next(self.ids), 0)) + self.words
        if sys.byteorder == "big":
            module.byteswap()
        return module.tobytes()


def many_functions(out: Builder, size: int) -> None:
    functions = [next(out.ids) for _ in range(size // 8)]
    for function in functions:
        out.value(CALL, VOID, function)
    for function in functions:
        out.end()
        out.begin(function)
        out.increment()


def huge_block(out: Builder, size: int) -> None:
    for _ in range(size // 3):
        out.increment()


def many_blocks(out: Builder, size: int) -> None:
    for _ in range(size // 10):
        merge = out.open_selection()
        out.increment()
        out.enter(merge)


def many_loops(out: Builder, size: int) -> None:
    for _ in range(size // 13):
        header, body, merge = next(out.ids), next(out.ids), next(out.ids)
        out.enter(header)
        condition = out.condition()
        out.emit(LOOP_MERGE, merge, body, 0)
        out.emit(BRANCH_IF, condition, body, merge)
        out.emit(LABEL, body)
        out.increment()
        out.emit(BRANCH, header)
        out.emit(LABEL, merge)


def deep_nesting(out: Builder, size: int) -> None:
    for merge in reversed([out.open_selection() for _ in range(size // 10)]):
        out.increment()
        out.enter(merge)


def long_chain(out: Builder, size: int) -> None:
    value = out.value(LOAD, INT, VARIABLE)
    for _ in range(size):
        value = out.value(ADD, INT, value, ONE)
    out.emit(STORE, VARIABLE, value)


Shape = Callable[[Builder, int], None]
SHAPES: list[Shape] = [many_functions, huge_block, many_blocks, many_loops, deep_nesting, long_chain]


def write(shape: Shape, size: int, path: Path) -> None:
    """Writes a module of about `size` instructions."""
    out = Builder()
    out.begin(MAIN)
    shape(out, size)
    out.end()
    path.write_bytes(out.finish())

"""As two_bugs.cpp: both bugs end in the same exception, in one helper."""
import array
import sys


def register(number: int) -> int:
    return {}[number]


def lower_division() -> int:
    return register(0)


def emit_function() -> int:
    return register(0)


with open(sys.argv[1], "rb") as module:
    words = array.array("I", module.read())
if 0x00050088 in words:
    lower_division()
if 0x00050036 in words:
    emit_function()

#!/bin/sh
# Stands in for a buggy compiler, and needs no SPIR-V tool. It fails on any module that has both a
# loop (opcode 246) and a floating-point division (opcode 136).
od -An -v -tu4 "$1" | awk '
    BEGIN { next_instruction = 5 }
    {
        for (i = 1; i <= NF; i++) {
            if (word++ == next_instruction) {
                seen[$i % 65536] = 1
                next_instruction += int($i / 65536)
            }
        }
    }
    END { exit seen[246] && seen[136] }
' && exit 0
echo "internal compiler error: cannot hoist a division out of a loop" >&2
exit 70

#!/bin/sh
# A tool dies of one particular signal. The shell reports signal N as 128 + N, and SIGSEGV is 11.
${OPT:-spirv-opt} -O "$1" -o "$TMPDIR/out.spv"
[ $? -eq 139 ]

#!/bin/sh
# A tool does not finish. The reducer's own timeout means "not interesting", so the script keeps
# a shorter one. With --foreground the tool stays in the process group that spv-reduce ends.
timeout --foreground "${LIMIT:-10}" ${OPT:-spirv-opt} -O "$1" -o "$TMPDIR/out.spv"
[ $? -eq 124 ]

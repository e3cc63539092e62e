#!/bin/sh
# An optimiser changes what a compute shader computes. Reduce with --keep-defined, or the outputs
# will soon differ only because the shader reads undefined values. Every step must succeed: a
# failure to run is not a difference.
set -e
${OPT:-spirv-opt} -O "$1" -o "$TMPDIR/optimised.spv"
spv-reduce vulkan --run "$1" >"$TMPDIR/expected"
spv-reduce vulkan --run "$TMPDIR/optimised.spv" >"$TMPDIR/actual"
! cmp -s "$TMPDIR/expected" "$TMPDIR/actual"

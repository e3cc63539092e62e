#!/bin/sh
# An optimiser turns a valid module into an invalid one. spv-reduce keeps the candidate valid, so
# only the output needs checking.
${OPT:-spirv-opt} -O "$1" -o "$TMPDIR/out.spv" || exit 1
spirv-val "$TMPDIR/out.spv" 2>&1 | grep -qF "${MESSAGE:-error}"

#!/bin/sh
# Interesting while the toy compiler reports this one error:
#   spv-reduce examples/particles.spv --test examples/test.sh
"$(dirname "$0")/toy-compiler.sh" "$1" 2>&1 | grep -q "cannot hoist a division"

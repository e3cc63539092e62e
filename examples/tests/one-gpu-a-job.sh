#!/bin/sh
# A driver crashes. With -j N on a machine with N such GPUs, each running test has one to itself.
spv-reduce vulkan --device "$SPV_REDUCE_JOB" "$1"
[ $? -eq 139 ]

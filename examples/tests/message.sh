#!/bin/sh
# A tool prints one particular error or assertion. Leave ids and addresses out of the text, since
# they change as the module shrinks.
spirv-cross --es --version 100 "$1" 2>&1 | grep -qF "${MESSAGE:-ESSL 3.10 required}"

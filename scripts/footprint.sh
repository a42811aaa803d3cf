#!/usr/bin/env bash
# footprint.sh PROGRAM BARE-PROGRAM: how many more bytes of code and data the first has.
set -euo pipefail

size "$1" "$2" | awk 'NR == 2 { ours = $1 + $2 } NR == 3 { print ours - $1 - $2 }'

#!/usr/bin/env bash
# fuzz.sh SECONDS: each fuzzer for that long, keeping its corpus.
# fuzz.sh --short: a fixed number of runs from a fixed seed, as TAP.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/packages.sh install fuzz
CC=clang TARGET=fuzzers build fuzz -Dfuzz=true -Djava=disabled -Dman=disabled -Dwerror=true -Db_lundef=false \
    -Db_sanitize=address,undefined \
    '-Dc_args=-fsanitize=fuzzer-no-link,float-cast-overflow -fno-sanitize-recover=all'

if [[ ${1:-} == --short ]]; then
    corpus=$BUILD/short-corpus
    limits=(-seed=1 -runs=40000 -reload=0)
    rm -rf "$corpus"
else
    [[ ${1:-300} =~ ^[1-9][0-9]*$ ]] || die "fuzz takes a number of seconds, not '$1'"
    corpus=$BUILD/corpus
    limits=("-max_total_time=${1:-300}")
fi
mkdir -p "$corpus"/{calibration,config,dump,input,segment,source}
cp tests/compat/fastclockd-1.conf "$corpus/config/"
base64 -d tests/compat/calibration-1.base64 >"$corpus/calibration/sample"
# The first byte chooses the format.
printf '\0counter\r\n"0x1f",\n\n12\n' >"$corpus/input/list"
printf '\3  my task-41  [001] ..... 722162615269: sched_wakeup: x\n' >"$corpus/input/trace"
printf '\6a title\nseq;TSC;note\r\n1;"12.345.678";"a ""b"";\nc"\n2;1,5E+1;\n' >"$corpus/input/table"
printf '\6{"a\\u00e4": [{"tsc": 1}], "tsc": "12"}\n{"tsc": null}\n' >"$corpus/input/json"
printf '\6\xff\xfet\0s\0c\0\n\0001\0\n\0' >"$corpus/input/utf-16"
head -c 1152 /dev/zero >"$corpus/segment/undamaged"
base64 -d tests/compat/segment-1.3.gz.base64 | gunzip >"$BUILD/segment-1.3"
head -c 4096 "$BUILD/segment-1.3" >"$corpus/dump/first-page"

status=0
for name in calibration config dump input segment source; do
    if "$BUILD/tests/fuzz/${name}_fuzz" "${limits[@]}" -timeout=20 -close_fd_mask=2 "-artifact_prefix=$BUILD/$name-" \
        "$corpus/$name" >"$BUILD/$name.log" 2>&1; then
        echo "ok - $name: $(tail -n 1 "$BUILD/$name.log")"
    else
        tail -n 40 "$BUILD/$name.log" | sed 's/^/# /'
        echo "not ok - $name"
        status=1
    fi
done
exit "$status"

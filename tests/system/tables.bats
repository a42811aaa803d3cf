#!/usr/bin/env bats
# fastclockctl convert on tables, traces and binary files.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

# In the made-up calibration, this value is the first instant of 2027.
FIRST=4294967296
YEAR=1798761600000000000

setup_file() {
    "$BUILD/tests/made_calibration" 2 0 >"$BATS_FILE_TMPDIR/saved"
}

CONVERT=("$CTL" convert --calibration "$BATS_FILE_TMPDIR/saved")

# converts TEXT OPTION...: the text is printf's, and each @ in it a value. Nothing else may change.
converts() {
    printf %b "${1//@/$FIRST}" | "${ENCODE[@]:-cat}" >table
    printf %b "${1//@/$YEAR}" | "${ENCODE[@]:-cat}" >expected
    "${CONVERT[@]}" "${@:2}" table >got 2>said || { cat said && false; }
    cmp got expected
    [[ ! -s said ]]
}

# fails TEXT MESSAGE OPTION...
fails() {
    printf %b "${1//@/$FIRST}" >table
    run -1 "${CONVERT[@]}" "${@:3}" table
    [[ $output == *"$2"* ]]
}

@test "any usual separator and line end, by name and by number" {
    for s in ',' ';' '\t' '|' ' ' '   ' ', '; do
        for n in '\n' '\r\n' '\r'; do
            for column in tsc 2; do
                converts "seq${s}tsc${s}event${n}1${s}@${s}start${n}${n}2${s}@${s}stop" --column "$column"
            done
        done
    done
}

@test "quotes as in RFC 4180, and separators of other kinds in the cells" {
    for column in tsc 3; do
        converts '"a, b",note,"tsc"\r\n"x,""y"",\r\n7,8",z;1;2,"@"\r\n5" nail,,="@"\r\n' --column "$column"
        converts 'price;note;tsc\n0,5;a,1,2;@\n1,5;b|c; @ \n' --column "$column"
    done
}

@test "titles, empty rows, units, comments and a repeated heading are left alone" {
    head='sep=,\nTSC,,\nExported,2027,\n,,\n\nSeq, Start  TSC ,"Event"\n,cycles,\n'
    converts "$head"'1,@,a\n,,\n2,,b\n# a note, in words\nSeq, Start  TSC ,"Event"\n3,@,c\n(3 rows)\n' --column 'start tsc'
    converts "$head"'1,@,a\n,,\n2,,b\n3,@,c\n' --column 2
    converts 'tsc,,\nseq,tsc,event\n1,@,a\n' --column tsc
    converts 'A dump of tsc values\n# seq tsc\n1 @\n' --column TSC
    converts '1,@\n2,@\n' --column 2
    converts 'tsc\n@\n' --column tsc
}

@test "byte order marks, UTF-16 and Latin-1 come out as they went in" {
    converts '\xef\xbb\xbftsc,Größe\n@,€\n' --column tsc
    converts 'Gr\xf6\xdfe,tsc\n\xe4,\xa0@\n' --column tsc
    for order in LE BE; do
        ENCODE=(iconv -f UTF-8 -t "UTF-16$order")
        converts '\xef\xbb\xbfnote\tZähler\r\n😀\t@\r\n' --column zähler
    done
}

@test "rows and characters may straddle the buffer's edges" {
    # shellcheck disable=SC2016
    ENCODE=(awk '{ for (i = 0; i < (NR == 1 ? 1 : 30000); i++) print (NR == 1 ? "" : i ",") $0 }')
    converts 'seq,note,tsc\r\n"😀,a",@\r' --column tsc
    for name in table expected; do iconv -f UTF-8 -t UTF-16 "$name" >"$name.16"; done
    dd if=table.16 bs=4099 status=none | "${CONVERT[@]}" --column tsc | cmp - expected.16
}

@test "a spreadsheet's forms of a number convert if no digit is lost" {
    printf '%s\n' 'tsc;n' 4294967296,0 4.294.967.296 '"4,294,967,296"' $'4\u00a0294\u00a0967\u00a0296' 4,294967296E+09 >table
    [[ $("${CONVERT[@]}" --column tsc table | tr -d '"' | uniq | xargs) == "tsc;n $YEAR" ]]
    fails 'a,tsc\r\n1,@\r\n2,4.29497E+09\r\n' "row 3: '4.29497E+09' is not a counter value: it has been rounded" --column tsc
    [[ $output == *"1,$YEAR"*2,4.29497E+09* ]]
    fails 'tsc\n9007199254740993.0\n' rounded --column tsc
    fails 'tsc\n@.5\n' 'has a fraction' --column tsc
    # A single mark before three digits does not show that they are a group.
    fails "tsc;n\n967 296;1\n@;2\n" "'967 296' is not a counter value" --column tsc
    fails "tsc\n$(seq 1234567890123450 10 1234567890123550)" 'rounded them to 15 digits' --column tsc
}

@test "a missing or ambiguous column, and an open quote, are named" {
    fails 'a dump of tsc values\nseq,time\n1,@\n' "no column is headed 'tsc'" --column tsc
    fails 'seq,tsc\n1,@\n' 'column 3 is missing' --column 3
    fails 'cpu id tsc bytes\n0 @ @\n' "no column is headed 'tsc'" --column tsc
    fails '\xff\xfet\0s\0c\0\n\0\0\xdc\n\0' 'its UTF-16 is broken' --column tsc
    fails 'tsc,seq,TSC\n@,1,@\n' 'ambiguous: it heads columns 1 and 3' --column tsc
    fails 'seq,tsc\n1,7\n' 'unknown, the first on row 2' --column tsc
    { printf 'a,tsc\n1,%s\n"open,' "$FIRST" && seq 300000; } >table
    run -1 "${CONVERT[@]}" --column tsc table
    [[ $output == *'row 3 is too long'*quote* ]]
    refuses 2 "--column '0'" "${CONVERT[@]}" --column 0
    refuses 2 "--format 'csv'" "${CONVERT[@]}" --format csv
    refuses 2 'cannot go with --column' "${CONVERT[@]}" --format ftrace --column 1
}

@test "input in which nothing converts fails, and names the option that it needs" {
    fails '' 'nothing was converted'
    fails 'seq,tsc\n' 'that column is empty' --column tsc
    fails 'seq,tsc\n1,@\n' 'use --column'
    fails 'a100000f00\n' 'use --hex'
    fails 'some words\n' 'nothing was converted'
    fails '\0\0\0\0\01\0\0\0' 'format binary'
    fails 'words\n' 'no line is an ftrace event' --format ftrace
}

@test "an ftrace trace, whatever its tasks are called" {
    converts '# tracer: nop\n#   TASK-1 [2] 3: x
  my task-41  [001] ..... @: sched_wakeup: comm=a-1 [002] 5: pid=7
          <idle>-0       (-------) [000] d.h2. @: irq: 4294967295
    a-1 [2] 3: b-9       [000] @: print: 1
 => schedule
CPU:1 [LOST 5 EVENTS]
  cat-7   [003]@: x\n' --format ftrace
    fails '  cat-7 [003] ..... 4294967296.000000: x\n' x86-tsc --format ftrace
}

@test "binary values, even ones that begin like UTF-16; and hexadecimal with no 0x" {
    [[ $(printf '\xff\xfe\0\0\1\0\0\0\0\0\0\0\1\0\0\0' | "${CONVERT[@]}" --format binary | xargs) == "$((YEAR + 32639)) $YEAR" ]]
    fails '\0\0\0\0\01\0\0\0\n' 'multiple of 8 bytes' --format binary
    [[ $(printf '%s\n' tsc 100000000 0x100000000 10000000A | "${CONVERT[@]}" --hex | xargs) == "realtime_ns $YEAR $YEAR $((YEAR + 5))" ]]
    [[ $(printf 'a,tsc\nface,100000000\n' | "${CONVERT[@]}" --hex --column tsc --rfc3339) == *face,2027-01-01T00:00:00.000000000Z ]]
}

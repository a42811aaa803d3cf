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

@test "function_graph, the latency format and perf script's text are refused by name, among events too" {
    event='  cat-7 [003] ..... @: x\n'
    fails '# tracer: function_graph\n' function_graph --format ftrace
    fails "$event"'4294967296 |   1)   0.512 us    |  schedule();\n' function_graph --format ftrace
    fails "$event"'    bash-1977    0dN..1  284us : wake_up <-x\n' 'latency format' --format ftrace
    fails "$event"'    bash-1977    0dN..1 4294967296: wake_up <-x\n' 'latency format' --format ftrace
    fails "$event"'     perf  4123 [001]  1234.567890: sched:sched_switch: a\n' 'perf script' --format ftrace
}

@test "an ftrace line of many dashes takes no more instructions than its length warrants" {
    [[ $(nm -D "$CTL") != *__asan* ]] || skip 'valgrind cannot run a sanitized build'
    for count in 20000 40000; do
        printf -- '-1 %.0s' $(seq "$count") >table
        run -1 valgrind --tool=callgrind --callgrind-out-file="$count" "${CONVERT[@]}" --format ftrace table
    done
    (($(sed -n 's/^summary: //p' 40000) < 2 * $(sed -n 's/^summary: //p' 20000)))
}

@test "several columns, by name and by number, in any order" {
    converts 'begin,n,end\n@,4294967297,@\n,1,@\n' --column end --column begin
    converts 'begin,n,end\n@,4294967297,@\n' --column 3 --column begin --column 1
    converts '@ 4294967297 @\n' --column 3 --column 1
    fails 'begin,n,end\n@,1,@\n' "no column is headed 'stop'" --column begin --column stop
}

@test "a comma is a separator or a decimal mark as the heading shows; with none, it stops" {
    for column in tsc 1; do
        converts 'tsc,errors\n@,0\n@,0\n' --column "$column"
        converts 'tsc,errors,note\n@,5\n@,0\n' --column "$column"
    done
    for title in '' 'Run of Monday\n'; do
        fails "$title"'@,0\n@,0\n' 'name it with --separator' --column 1
        [[ $output != *"$YEAR"* ]]
        converts "$title"'@,0\n@,0\n' --column 1 --separator ,
    done
    [[ $(printf 'tsc\n%s,0\n' "$FIRST" | "${CONVERT[@]}" --column tsc | xargs) == "tsc $YEAR" ]]
    [[ $(echo 4,294,967,296 | "${CONVERT[@]}" --column 1) == "$YEAR" ]]
    converts 'a:tsc\n1:@\n' --column tsc --separator :
    converts '1,5\t@\n' --column 2 --separator tab
    refuses 2 "--separator 'ab'" "${CONVERT[@]}" --column 1 --separator ab
    refuses 2 '--separator needs --column' "${CONVERT[@]}" --separator ,
}

@test "data is converted above a heading, and beside a cell that equals one" {
    for column in tsc 2; do
        converts '1,@\n2,@\nseq,tsc,note\n3,@,a\n' --column "$column"
        converts 'seq,tsc,note\n1,@,tsc\n2,@,a\n' --column "$column"
        converts 'name,tsc,note\na,,tsc\nb,@,4294967297\n' --column "$column"
        converts 'seq,tsc\n#1,@\n# 2,@\n' --column "$column"
    done
}

@test "a number in another cell is never taken for the value" {
    converts '1,@,see 4294967297\n2,,see 4294967297\n3,,see 4294967297\n' --column 2
    fails '1,,see 4294967297\n2,,see 4294967297\n' --separator --column 2
    fails 'name tsc bytes\na @ 4294967297\nb 4294967297\n' 'row 3 has another number of cells' --column tsc
    fails 'name tsc note\na @ x\njob 4294967297 @ x\n' 'row 3 has another number of cells' --column tsc
    converts 'name tsc note\na @ x\nb @\nc @ see 4294967297\n(3 rows)\n' --column tsc
    converts 'name begin end note\na @ @ x\nb @ @\n' --column begin --column end
}

@test "a row with more cells than the table converts only if its value's cell is certain" {
    fails 'begin,end\n0,@,@\n1,@,@\n' "row 2 has another number of cells" --column end
    [[ $output != *"$YEAR"* ]]
    fails 'begin,end\n@,@\n0,@,@\n' 'in doubt' --column 2
    fails 'tsc,n\n0,@,5\n' 'in doubt' --column tsc
    fails 'msg,begin,end\nhi,@,@\nhello, world,@,@\n' 'row 3 has another number of cells' --column end
    fails 'msg,begin,end\nhi,@,@\nhello, world,@,\n' 'row 3 has another number of cells' --column end
    fails 'time begin end\n2027-01-01 09:00 @ @\n' "no row of the heading's shape" --column end
    converts 'tsc msg\n@ hello world\n@ hello 5 times\n' --column tsc
    converts 'seq,tsc\n1,@,\n2,@,\n' --column tsc
    converts ',begin,end\n0,4294967297,@\n' --column end
}

@test "a line that begins with # is a row if it has the table's cells and a value, and else a comment" {
    converts '# from,4294967297\nop,tsc\n# of retries,@\nget,@\n# a,b,4294967297\n# 4294967297\n# n,7\n# 5" x,"\n' --column tsc
    converts '  cat-7 [003] ..... @: x\n#1-7 [003] ..... @: x\n# from 4294967297\n' --format ftrace
}

@test "a row that holds a counter-like number is not passed over as a footer or as units" {
    fails 'op,tsc\nget,@\n(put,@)\n' "row 3: '4294967296)' is not" --column tsc
    fails 'tsc\n@\n(@)\n@\n' "row 3: '(4294967296)' is not" --column tsc
    fails 'tsc,op\n[@],get\n@,put\n' "row 2: '[4294967296]' is not" --column tsc
    fails 'seq,tsc\nfirst,at @\n2,@\n' "row 2: 'at 4294967296' is not" --column tsc
    fails 'op,tsc\nget,@\n(put,0x1000a0000)\n' "row 3: '0x1000a0000)' is not" --column tsc
    fails 'tsc,op\n[0X1000A0000],get\n@,put\n' "row 2: '[0X1000A0000]' is not" --column tsc
    fails 'op,tsc\nget,100000000\n(put,1000a0000)\n' "row 3: '1000a0000)' is not" --column tsc --hex
    fails 'seq,tsc\n1,@\nat 0x1000a0000\n' 'row 3 lacks a column' --column tsc
    converts 'seq,tsc\n1,@\nend of build 1000a0000 with flags 0xff\n' --column tsc
    converts 'op,tsc,note\n(put,@,late)\n(1 row since 4294967297)\n' --column tsc
    converts 'tsc\n@\n(1 row)\n' --column tsc
}

@test "rows between two stray quotes are not passed over, and a quoted cell of several lines is" {
    fails 'tsc\tmsg\n@\t"hello\n@\tx\n@\t5 inch"\n' 'row 2 has a quote' --column tsc
    fails 'msg\ttsc\nx\t@\n"hello\t@\n5 inch"\t@\n' 'row 3 has a quote' --column tsc
    converts 'msg\ttsc\n"hello\n4294967297 inch"\t@\n' --column tsc
}

@test "an ftrace line of an unknown layout fails if it holds a counter-like number" {
    fails '  cat-7 [003] ..... @: x\n  cat-7 ..... @: x\n' 'line 2 is no event' --format ftrace
    converts '  cat-7 [003] ..... @: x\n =>  <0000000000401234>\nsome text at 0xffffffff81a0b0c0\n' --format ftrace
}

@test "UTF-32, and UTF-16 with no byte order mark, are named" {
    for encoding in UTF-32 UTF-32BE UTF-16LE UTF-16BE; do
        printf 'seq,tsc\n1,%s\n' "$FIRST" | iconv -t "$encoding" >table
        for options in --column=tsc --column=2 --format=ftrace; do
            refuses 1 'UTF-32, or UTF-16 with no byte order mark' "${CONVERT[@]}" "$options" table
        done
    done
}

@test "a bad first value, a row that lacks the column and a stray quote are each named" {
    for column in tsc 2; do
        fails 'name,tsc\na,oops\nb,@\n' "row 2: 'oops' is not" --column "$column"
        fails 'seq,tsc\n1,@\n2,tsc\n' "row 3: 'tsc' is not" --column "$column"
        fails 'seq,tsc\n1,@\n2\n' 'row 3 lacks a column' --column "$column"
        fails 'name,tsc\na,@\nb\nc,@\n' 'row 3 lacks a column' --column "$column"
        converts 'name,tsc\n,[cycles]\na,@\nThe second run\nb,@\nEND\n' --column "$column"
        fails 'seq,tsc,note\n1,@,"open\n2,@,a\n' 'row 2 has a quote that is not closed' --column "$column"
        fails 'seq,tsc,note\n1,@,"open\n2,@,"a"\n3,@,b\n' 'row 2 has a quote' --column "$column"
    done
    fails '1,oops\n2,@\n' "row 1: 'oops' is not" --column 2
    fails 'a,42949x7296\nb,@\n' "row 1: '42949x7296' is not" --column 2
}

@test "JSON lines, by a key of each line's own object" {
    objects='\xef\xbb\xbf{"tsc":@,"n":0}\r\n\n{"in": {"tsc": 4294967297}, "s": "\\"tsc\\":1,", "t\\u0073c" : "@"}\n{"tsc":null}'
    converts "$objects" --format jsonl --column tsc
    converts "$objects" --column tsc
    converts '{"end":@,"tsc":4294967297,"begin":@}\n' --format jsonl --column begin --column end
    echo "{\"tsc\":$FIRST}" | "${CONVERT[@]}" --format jsonl --column tsc --rfc3339 | json_is '.tsc == "2027-01-01T00:00:00.000000000Z"'
    fails '{"tsc":7}\n' '{"tsc":"unknown"}' --format jsonl --column tsc
    fails '{"tsc":@}\n{"TSC":@}\n' 'row 2 lacks a key' --format jsonl --column tsc
    fails '{"tsc":[@]}\n' 'is not a counter value' --format jsonl --column tsc
    for bad in '{"tsc":@' '{"tsc":@}{"tsc":@}' '[{"tsc":@}]' '{"tsc":@,"s":"}'; do
        fails "$bad" 'row 1 is not one whole JSON object' --format jsonl --column tsc
    done
    refuses 2 'needs --column' "${CONVERT[@]}" --format jsonl
}

@test "over generated tables, status 0 means that every value was converted and no other byte changed" {
    python3 "$SOURCE/tests/system/random_tables.py" "${FASTCLOCK_TABLE_SEEDS:-600}" "${CONVERT[@]}"
}

@test "binary values, even ones that begin like UTF-16; and hexadecimal with no 0x" {
    [[ $(printf '\xff\xfe\0\0\1\0\0\0\0\0\0\0\1\0\0\0' | "${CONVERT[@]}" --format binary | xargs) == "$((YEAR + 32639)) $YEAR" ]]
    fails '\0\0\0\0\01\0\0\0\n' 'multiple of 8 bytes' --format binary
    [[ $(printf '%s\n' tsc 100000000 0x100000000 10000000A | "${CONVERT[@]}" --hex | xargs) == "realtime_ns $YEAR $YEAR $((YEAR + 5))" ]]
    [[ $(printf 'a,tsc\nface,100000000\n' | "${CONVERT[@]}" --hex --column tsc --rfc3339) == *face,2027-01-01T00:00:00.000000000Z ]]
}

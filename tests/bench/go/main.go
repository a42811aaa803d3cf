// The Go binding beside its peers. The cases take turns, and a ratio is the median over the rounds.
package main

import (
	"fmt"
	"log"
	"os"
	"sort"
	"testing"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
)

const rounds, calls = 400, 10000

func bareCounter() uint64

func orderedCounter() uint64

var (
	sink  int64
	text  []byte
	epoch = time.Now()
)

// Each has its own loop, so that its call is a direct one.
var cases = []struct {
	name string
	run  func()
}{
	{"rdtsc", func() {
		for i := 0; i < calls; i++ {
			sink = int64(bareCounter())
		}
	}},
	{"RealtimeNanos", func() {
		for i := 0; i < calls; i++ {
			sink = fastclock.RealtimeNanos()
		}
	}},
	{"Now", func() {
		for i := 0; i < calls; i++ {
			sink = int64(fastclock.Now().Nanosecond())
		}
	}},
	{"MonotonicOrderedNanos", func() {
		for i := 0; i < calls; i++ {
			sink = fastclock.MonotonicOrderedNanos()
		}
	}},
	{"RealtimeCoarseNanos", func() {
		for i := 0; i < calls; i++ {
			sink = fastclock.RealtimeCoarseNanos()
		}
	}},
	{"time.Now", func() {
		for i := 0; i < calls; i++ {
			sink = int64(time.Now().Nanosecond())
		}
	}},
	{"a read, and its text", func() {
		for i := 0; i < calls; i++ {
			text = fastclock.Formatter{}.Append(text[:0], fastclock.RealtimeNanos())
		}
	}},
	{"time.Now().AppendFormat", func() {
		for i := 0; i < calls; i++ {
			text = time.Now().AppendFormat(text[:0], time.RFC3339Nano)
		}
	}},
	{"lfence; rdtsc", func() {
		for i := 0; i < calls; i++ {
			sink = int64(orderedCounter())
		}
	}},
	{"Lap", func() {
		span := fastclock.StartSpan()
		for i := 0; i < calls; i++ {
			sink = int64(span.Lap())
		}
	}},
	{"a span", func() {
		for i := 0; i < calls; i++ {
			sink = int64(fastclock.StartSpan().Elapsed())
		}
	}},
	{"time.Now and Since", func() {
		for i := 0; i < calls; i++ {
			sink = int64(time.Since(time.Now()))
		}
	}},
	{"time.Since", func() {
		for i := 0; i < calls; i++ {
			sink = int64(time.Since(epoch))
		}
	}},
}

func median(values []float64) float64 {
	values = append([]float64(nil), values...)
	sort.Float64s(values)
	return values[len(values)/2]
}

func show(what string, value, target float64) {
	verdict := map[bool]string{true: "met", false: "MISSED"}[value <= target]
	fmt.Printf("  %-58s %9.3f     target %-5g %s\n", what, value, target, verdict)
}

func main() {
	wantFast := os.Getenv("FASTCLOCK_SEGMENT") != "/nonexistent"
	ns, slowRounds := map[string][]float64{}, 0
	for round := 0; round < rounds; round++ {
		for _, each := range cases {
			start := time.Now()
			each.run()
			ns[each.name] = append(ns[each.name], float64(time.Since(start))/calls)
		}
		if fastclock.IsFast() != wantFast {
			slowRounds++
		}
	}
	if slowRounds > rounds/20 {
		log.Fatal("reads were not from the expected source")
	}
	ratio := func(name, peer string, target float64) {
		ratios := make([]float64, rounds)
		for round := range ratios {
			ratios[round] = ns[name][round] / ns[peer][round]
		}
		show(name+" / "+peer, median(ratios), target)
	}

	for _, each := range cases {
		fmt.Printf("  %-58s %9.3f ns\n", each.name, median(ns[each.name]))
	}
	if wantFast {
		ratio("RealtimeNanos", "rdtsc", 1.15)
		ratio("Lap", "lfence; rdtsc", 1.15)
		ratio("Now", "time.Now", 0.3)
		ratio("a read, and its text", "time.Now().AppendFormat", 0.25)
	} else {
		ratio("a span", "time.Now and Since", 1.15)
		ratio("Now", "time.Now", 1.25)
		ratio("MonotonicOrderedNanos", "time.Since", 1.25)
	}
	show("allocations a call", testing.AllocsPerRun(100000, func() { fastclock.Now() }), 0)
}

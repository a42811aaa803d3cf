//go:build linux && (amd64 || arm64) && fastclock_simulation

package fastclock

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"
	"unsafe"
)

type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(string(text))
	return err
}

// A vector is one read, and the machine as it stood. docs/segment.md describes them.
type vector struct {
	First, Restored, Hit bool
	MayGoBack            bool `json:"may_go_back"`
	File, Counter        uint64
	Segment, Deleted     hexBytes
	Kernel               [7]int64
	Call                 string
	Answer               int64
	Interval             Interval
}

var vectors []vector

func loadVectors(t *testing.T) []vector {
	if vectors != nil {
		return vectors
	}
	input, err := os.Open(os.Getenv("FASTCLOCK_VECTORS"))
	if err != nil {
		t.Fatal("FASTCLOCK_VECTORS names no file")
	}
	defer input.Close()
	for decoder := json.NewDecoder(input); decoder.More(); {
		vectors = append(vectors, vector{})
		if err := decoder.Decode(&vectors[len(vectors)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return vectors
}

// Every call that can answer a vector. Those with "ordered" in their name must not read the plain counter.
var calls = map[string]map[string]func() int64{
	"monotonic": {"plain": MonotonicPlainNanos, "ordered": MonotonicOrderedNanos,
		"span": func() int64 { return StartSpan().monotonic }},
	"realtime": {"plain": RealtimeNanos, "ordered": func() int64 { return NowOrdered().UnixNano() },
		"span": func() int64 { return StartSpan().realtime }},
	"boottime":         {"ordered": func() int64 { return ordered(boottime) }},
	"tai":              {"ordered": func() int64 { return ordered(tai) }},
	"monotonic_coarse": {"ordered": MonotonicCoarseNanos},
	"realtime_coarse":  {"ordered": RealtimeCoarseNanos},
}

// enter puts the process before v's read.
func enter(v *vector) {
	if v.First {
		machine, process = simulatedMachine{}, newReader()
	}
	if v.Restored {
		machine.windowFile = v.File
	}
	machine.show(v)
	machine.kernelReads, machine.plainReads = 0, 0
	// The vectors' reader tries the path on every miss, which a cached key would put off. While this
	// one follows the present file on a young lease, though, its keys must never change an answer.
	process.triedAt.Store(0)
	for c := monotonic; c < clocks; c++ {
		process.cached[coarse][c].Store(0)
		if process.gate.Load().state != following || machine.windowFile != v.File ||
			uint64(v.Kernel[clocks+realtime]-backdating-process.lease.begin.Load()) >= leastLeaseAge {
			process.cached[fine][c].Store(0)
		}
	}
}

// play gives v's answer, by that kind of call if there is one.
func play(v *vector, kind string) (int64, Interval) {
	if v.Call == "true_time" {
		return 0, TrueTime()
	}
	if call := calls[v.Call][kind]; call != nil {
		return call(), Interval{}
	}
	return calls[v.Call]["ordered"](), Interval{}
}

func TestEveryKindOfReadGivesTheVectorsAnswers(t *testing.T) {
	for _, kind := range []string{"plain", "ordered", "span"} {
		hits, theirHits, known := 0, 0, map[bool]int{}
		for i := range loadVectors(t) {
			v := &vectors[i]
			enter(v)
			ns, interval := play(v, kind)
			hit := machine.kernelReads == 0
			if v.Hit {
				theirHits++
			}
			slack := int64(8) // the C reader rounds its floors up at each join and each leave
			if hit && v.Hit {
				slack = 0
				hits++
			}
			if ns > v.Answer+slack || ns < v.Answer-slack || hit == v.Hit && interval != v.Interval {
				t.Fatalf("vector %d, %s %s: got %d %+v (hit %v), want %d %+v (hit %v)",
					i+1, kind, v.Call, ns, interval, hit, v.Answer, v.Interval, v.Hit)
			}
			if kind != "plain" && hit && v.Hit && machine.plainReads != 0 {
				t.Fatalf("vector %d, %s: an ordered read took the plain counter", i+1, v.Call)
			}
			if interval.State != SyncUnknown {
				known[hit]++
			}
		}
		// A floor that is rounded can make the difference between a hit and a miss.
		if hits < 1000 || hits < theirHits*99/100 || len(vectors)-hits < 1000 || known[true] < 100 || known[false] < 50 {
			t.Errorf("%s: only %d hits in %d vectors, and %v known intervals", kind, hits, len(vectors), known)
		}
	}
}

// A checkpoint is all that a read can change.
type checkpoint struct {
	machine         simulatedMachine
	gate            *gate
	mapped          [2]uint64
	hasReturnedTime bool
	lease           [unsafe.Sizeof(lease{})]byte
}

func leaseBytes() *[unsafe.Sizeof(lease{})]byte {
	return (*[unsafe.Sizeof(lease{})]byte)(unsafe.Pointer(&process.lease))
}

func save() checkpoint {
	return checkpoint{machine, process.gate.Load(), process.mapped, process.hasReturnedTime.Load(), *leaseBytes()}
}

func (c *checkpoint) restore() {
	machine, process = c.machine, newReader()
	process.gate.Store(c.gate)
	process.mapped, *leaseBytes() = c.mapped, c.lease
	process.hasReturnedTime.Store(c.hasReturnedTime)
}

// interruptEverywhere runs read once for each of its steps, with meanwhile just before that step.
func interruptEverywhere(read func(), meanwhile func(), check func()) (branches int) {
	start := save()
	defer start.restore()
	for happened := true; happened; branches++ {
		start.restore()
		happened = false
		machine.stepsLeft = branches + 1
		machine.interrupt = func() {
			happened = true
			meanwhile()
		}
		read()
		machine.stepsLeft = 0
		check()
	}
	return branches
}

// eachInterruption calls try at some of the vectors. Its argument plays the next several, as other
// goroutines would while one is paused; that is long enough for the daemon to rewrite each slot.
func eachInterruption(t *testing.T, try func(number int, goOn func())) {
	const pause = 9
	for i := range loadVectors(t) {
		enter(&vectors[i])
		canGoOn := i%7 == 0 && i+pause < len(vectors)
		for next := i + 1; canGoOn && next <= i+pause; next++ {
			canGoOn = !vectors[next].First && !vectors[next].Restored && !vectors[next].MayGoBack &&
				vectors[next].File == vectors[i].File
		}
		if canGoOn && machine.windowFile == vectors[i].File {
			try(i+1, func() {
				for next := i + 1; next <= i+pause; next++ {
					enter(&vectors[next])
					play(&vectors[next], "ordered")
				}
			})
		}
		play(&vectors[i], "ordered")
	}
}

func TestAReadThatIsInterruptedAnywhereGivesATimeFromWithinItsCall(t *testing.T) {
	branches := 0
	eachInterruption(t, func(number int, goOn func()) {
		start := save()
		for kind, read := range calls["monotonic"] {
			least, ns := MonotonicOrderedNanos(), int64(0)
			branches += interruptEverywhere(func() { ns = read() }, goOn, func() {
				if most := MonotonicOrderedNanos(); ns < least || ns > most {
					t.Fatalf("vector %d, %s: %d is outside %d to %d", number, kind, ns, least, most)
				}
			})
		}
		start.restore()
	})
	if branches < 10000 {
		t.Errorf("only %d interruptions", branches)
	}
}

func TestAndSoDoesTrueTime(t *testing.T) {
	checked := 0
	eachInterruption(t, func(number int, goOn func()) {
		start := save()
		var got Interval
		before := TrueTime()
		interruptEverywhere(func() { got = TrueTime() }, goOn, func() {
			after := TrueTime()
			if got.State == SyncUnknown || before.State == SyncUnknown || after.State == SyncUnknown {
				return
			}
			checked++
			// The form along the raw clock can differ a little from the one along the counter.
			isNear := func(other Interval) bool {
				return uint64(got.Earliest-other.Earliest+5e4) < 1e5 && uint64(got.Latest-other.Latest+5e4) < 1e5
			}
			if !isNear(before) && !isNear(after) {
				t.Fatalf("vector %d: %+v is neither %+v nor %+v", number, got, before, after)
			}
		})
		start.restore()
	})
	if checked < 1000 {
		t.Errorf("only %d known intervals", checked)
	}
}

// anotherHosts is a later vector whose slots, tick and interval are live, but an hour off.
func anotherHosts(v vector) *vector {
	const shift = 1 << 32
	var s segment
	page := unsafe.Slice((*byte)(unsafe.Pointer(&s)), unsafe.Sizeof(s))
	copy(page, v.Segment)
	for i := range s.ring {
		s.ring[i].begin.value += shift
		s.ring[i].end.value += shift
		for c := range s.ring[i].bases {
			s.ring[i].bases[c].value += 3600e9
		}
		s.tick.times[i].value += 3600e9
		s.truth.bounds[i].alongCounter.begin.value += shift
		s.truth.bounds[i].alongCounter.earliest.value += 3600e9
	}
	v.File, v.Deleted, v.Segment, v.Counter, v.First = v.File+1000, v.Segment, page, v.Counter+shift, false
	for i := range v.Kernel {
		v.Kernel[i] += 2e9
	}
	return &v
}

func TestNoReadTakesASegmentThatWasMappedInItsMiddle(t *testing.T) {
	tried := map[string]int{}
	for i := range loadVectors(t) {
		v := &vectors[i]
		enter(v)
		if v.Hit && tried[v.Call] < 20 {
			tried[v.Call]++
			for _, kind := range []string{"plain", "ordered", "span"} {
				var ns int64
				var interval Interval
				interruptEverywhere(func() { ns, interval = play(v, kind) }, func() {
					enter(anotherHosts(*v))
					MonotonicNanos()
				}, func() {
					if ns-v.Answer > 60e9 || interval.State != SyncUnknown && interval.Earliest-v.Interval.Earliest > 60e9 {
						t.Fatalf("vector %d, %s %s: got %d %+v", i+1, kind, v.Call, ns, interval)
					}
				})
			}
		}
		play(v, "ordered")
	}
	if len(tried) != len(calls)+1 {
		t.Errorf("tried only %v", tried)
	}
}

func TestACachedKeyEndsWhenASlotAppears(t *testing.T) {
	tried := 0
	for i := range loadVectors(t) {
		v := &vectors[i]
		enter(v)
		if v.Hit && v.Call == "monotonic" && machine.windowFile == v.File && disagreeingClock(&machine.window) == clocks &&
			machine.window.floor.value < v.Kernel[monotonic] {
			start := save()
			ring := machine.window.ring
			machine.window.ring = [2]sharedSlot{}
			MonotonicNanos() // closes the gate
			MonotonicNanos() // caches a key
			machine.window.ring = ring
			if ns := MonotonicNanos(); ns != v.Answer {
				t.Fatalf("vector %d: got %d, want %d", i+1, ns, v.Answer)
			}
			start.restore()
			tried++
		}
		play(v, "ordered")
	}
	if tried < 100 {
		t.Errorf("tried only %d", tried)
	}
}

func TestLayout(t *testing.T) {
	var s segment
	got := [...]uintptr{unsafe.Offsetof(s.floor), unsafe.Offsetof(s.ring), unsafe.Offsetof(s.tick),
		unsafe.Offsetof(s.report), unsafe.Offsetof(s.report.verdict), unsafe.Offsetof(s.report.reason),
		unsafe.Offsetof(s.truth), unsafe.Sizeof(s.truth), unsafe.Offsetof(s.truth.bounds[0].alongRaw)}
	if want := [...]uintptr{64, 128, 256, 384, 64, 192, 768, 320, 64}; got != want {
		t.Errorf("offsets %v, want %v", got, want)
	}
}

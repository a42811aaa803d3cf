//go:build linux && (amd64 || arm64)

package fastclock

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unsafe"
)

// A vector is one read, and the machine as it stood. docs/segment.md describes them.
type vector struct {
	First, Hit       bool
	File, Counter    uint64
	Segment, Deleted string
	Kernel           [6]int64
	Call             string
	Answer           int64
}

// frozen plays the machine of the present vector.
type frozen struct {
	vector
	page  segment
	shown uint64
}

func (m *frozen) counter() uint64               { return m.Counter }
func (m *frozen) now(c clock) int64             { return m.Kernel[c] }
func (m *frozen) coarseNow(c clock) int64       { return m.Kernel[clocks+c] }
func (m *frozen) realtimeOffset() (int64, bool) { return m.Kernel[5] - m.Kernel[4], true }
func (m *frozen) identity() [2]uint64           { return [2]uint64{m.File} }
func (m *frozen) close()                        {}

func (m *frozen) open() (file, string) {
	if m.File == 0 {
		return nil, "segment_missing"
	}
	return m, ""
}

func (m *frozen) show() *segment {
	m.shown = m.File
	m.refresh()
	return &m.page
}

func (m *frozen) refresh() {
	text := m.Segment
	if m.shown != m.File {
		text = m.Deleted
	}
	if _, err := hex.Decode(unsafe.Slice((*byte)(unsafe.Pointer(&m.page)), unsafe.Sizeof(m.page)), []byte(text)); err != nil {
		panic(err)
	}
}

func (r *reader) answer(call string) (ns int64, hit bool) {
	name, _, isCoarse := strings.Cut(call, "_")
	c := map[string]clock{"monotonic": monotonic, "realtime": realtime, "boottime": boottime, "tai": tai}[name]
	r.lookedAt.Store(0)
	if isCoarse {
		if ns, hit = r.tickRead(c); !hit {
			ns = r.fullCoarseRead(c)
		}
	} else if ns, hit = r.hit(c); !hit {
		ns = r.fullRead(c).ns
	}
	return ns, hit
}

func TestConformanceVectors(t *testing.T) {
	input, err := os.Open(os.Getenv("FASTCLOCK_VECTORS"))
	if err != nil {
		t.Skip("FASTCLOCK_VECTORS names no file")
	}
	defer input.Close()

	var m *frozen
	var r *reader
	count, hits, theirHits := 0, 0, 0
	for decoder := json.NewDecoder(input); decoder.More(); {
		var v vector
		if err := decoder.Decode(&v); err != nil {
			t.Fatal(err)
		}
		if v.First {
			m = &frozen{}
			r = newReader(m)
		}
		m.vector = v
		m.refresh()
		count++

		ns, hit := r.answer(v.Call)
		if v.Hit {
			theirHits++
		}
		slack := int64(8) // the C reader rounds its floors up at each join and each leave
		if hit && v.Hit {
			slack = 0
			hits++
		}
		if ns > v.Answer+slack || ns < v.Answer-slack {
			t.Fatalf("vector %d, %s: got %d (hit %v), want %d (hit %v)", count, v.Call, ns, hit, v.Answer, v.Hit)
		}
	}
	// A floor that is rounded can make the difference between a hit and a miss.
	if hits < 1000 || hits < theirHits*99/100 || count-hits < 1000 {
		t.Errorf("only %d hits in %d vectors", hits, count)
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

//go:build linux && (amd64 || arm64)

package fastclock

import (
	"math"
	"math/bits"
)

// The segment's first page, as docs/segment.md gives it.
type segment struct {
	magic           sharedUint64
	major           uint32
	_               uint32
	boot            sharedUint64 // half of boot_id, which is plenty to tell two boots apart
	_               [40]byte
	floor           sharedInt64
	offsets         [clocks]sharedInt64
	historyCapacity uint32
	_               [20]byte
	ring            [2]sharedSlot
	tick            struct {
		owner    sharedUint64
		times    [2]sharedInt64
		interval sharedInt64
		_        [96]byte
	}
	report struct {
		pid        sharedInt32
		_          [12]byte
		heartbeat  sharedInt64
		steadyMult sharedUint64
		_          [32]byte
		verdict    sharedUint32
		flags      sharedUint32 // the low byte is counter_used
		_          [120]byte
		reason     [192]byte
	}
	truth struct {
		sequence sharedUint64
		_        [56]byte
		bounds   [2]bound
	}
}

type sharedSlot struct {
	end     sharedUint64 // the layout's sequence
	begin   sharedUint64 // its cycle_last
	mult    sharedUint64
	bases   [clocks]sharedInt64
	errorNs sharedUint32
	_       [4]byte
}

type clock uint8

const (
	monotonic clock = iota
	realtime
	boottime
	tai
	clocks
)

const (
	segmentMagic = 0x4b434c4354534146
	pageBytes    = 4096
	recordBytes  = 48
	ownerAlive   = 0x3fffffff
	// Three of the longest epochs fit well within this, so a time further ahead is damage.
	furthestAhead = 1e9
	// The furthest that a tick is ever ahead of the kernel's clock.
	tickLead = 50e3
)

// check returns why a file of that size, which begins with s, cannot be read; or "".
func (s *segment) check(size int64) string {
	capacity := int64(s.historyCapacity)
	switch {
	case size < 16:
		return "segment_short"
	case s.magic.Load() != segmentMagic || s.major == 0:
		return "segment_foreign"
	case s.major > 1:
		return "segment_newer"
	case size < pageBytes:
		return "segment_short"
	case capacity == 0 || capacity > 1<<20 || capacity&(capacity-1) != 0:
		return "segment_foreign"
	case size < pageBytes+recordBytes*capacity:
		return "segment_short"
	}
	return ""
}

func (s *segment) isTicking() bool {
	return s.tick.owner.Load()&ownerAlive != 0
}

// read fails unless the slot is whole and covers the counter, so the product cannot overflow.
func (shared *sharedSlot) read(counter uint64, c clock) (int64, bool) {
	end, begin := shared.end.Load(), shared.begin.Load()
	ns := shared.bases[c].Load() + int64((counter-begin)*shared.mult.Load()>>32)
	return ns, counter < end && counter >= begin && shared.end.Load() == end
}

// readSpan is read, for both of a span's clocks.
func (shared *sharedSlot) readSpan(counter uint64) (Span, bool) {
	end, begin := shared.end.Load(), shared.begin.Load()
	ns := int64((counter - begin) * shared.mult.Load() >> 32)
	return Span{shared.bases[realtime].Load() + ns, shared.bases[monotonic].Load() + ns},
		counter < end && counter >= begin && shared.end.Load() == end
}

func (shared *sharedSlot) isLeased() bool {
	return process.lease.covers(shared.bases[realtime].Load())
}

// A slot is a private copy of a sharedSlot.
type slot struct {
	end, begin, mult uint64
	bases            [clocks]int64
	errorNs          int64
}

// load fails if the slot is empty, is being written, or holds what no daemon writes.
func (shared *sharedSlot) load() (s slot, ok bool) {
	s.end, s.begin, s.mult = shared.end.Load(), shared.begin.Load(), shared.mult.Load()
	for c := range s.bases {
		s.bases[c] = shared.bases[c].Load()
	}
	s.errorNs = int64(shared.errorNs.Load())
	overflow, _ := bits.Mul64(s.cycles(), s.mult)
	return s, shared.end.Load() == s.end && s.end > s.begin && s.cycles() <= math.MaxUint32 &&
		overflow == 0 && uint64(s.bases[monotonic]) < 1<<62
}

func (s *slot) cycles() uint64 { return s.end - s.begin }

func (s *slot) scale(cycles uint64) int64 { return int64(cycles * s.mult >> 32) }

func (s *slot) length() int64 { return s.scale(s.cycles()) }

func (s *slot) at(counter uint64) int64 { return s.bases[monotonic] + s.scale(counter-s.begin) }

// isStale reports whether a slot that has not ended belongs to a counter that has been set back.
func (s *slot) isStale(counter uint64, kernel int64) bool {
	if counter >= s.begin {
		return kernel-s.at(counter) > s.length()
	}
	ahead := s.begin - counter
	return ahead > 2*s.cycles() || kernel-(s.bases[monotonic]-s.scale(ahead)) > s.length()
}

func later(a, b int64) int64 {
	if a > b {
		return a
	}
	return b
}

func earlier(a, b int64) int64 { return a + b - later(a, b) }

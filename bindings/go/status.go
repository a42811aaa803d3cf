//go:build linux && (amd64 || arm64)

package fastclock

import (
	"bytes"
	"time"
)

const (
	verdictPending = 0
	verdictOff     = 4
	// A daemon with nothing to publish still wakes four times a second, and any other once an epoch.
	idleSilence = 1e9
	busySilence = 110e6
)

func (r *reader) status() Status {
	result := r.fullRead(monotonic)
	status := Status{Fast: result.fast, Reason: r.reason(&result)}
	report := &result.gate.segment.report
	text := report.reason
	detail, _, _ := bytes.Cut(text[:], []byte{0})
	status.Detail = string(detail)
	if mult := report.steadyMult.Load(); result.fast && mult != 0 {
		status.CounterHz = 1e9 << 32 / mult
	}
	if testClock.Load() == nil && !result.isKernels && result.state != damaged {
		status.Distance, status.ErrorBound = measure(result.slot.errorNs)
	}
	return status
}

// measure brackets the kernel's clock between two of our reads, and keeps the narrowest bracket.
func measure(published int64) (distance, bound time.Duration) {
	var least, most int64
	for attempt := 0; attempt < 5; attempt++ {
		before := ordered(monotonic)
		kernel := kernelNanos(monotonic)
		after := ordered(monotonic)
		if attempt == 0 || after-before < most-least {
			least, most = before-kernel, after-kernel
		}
	}
	return time.Duration(least + (most-least)/2), time.Duration(later(published, later(most, -least)))
}

func (r *reader) reason(result *reading) string {
	fileReason, _ := r.fileReason.Load().(string)
	g := result.gate
	report := &g.segment.report
	silence := kernelNanos(monotonic) - report.heartbeat.Load()
	counterUsed, verdict := report.flags.Load()&0xff != 0, report.verdict.Load()

	switch {
	case result.fast:
		return "fast"
	case testClock.Load() != nil:
		return "test_clock"
	case fileReason != "":
		return fileReason
	case g.state == detached:
		return "calibrating" // another goroutine is in the middle of attaching
	case report.pid.Load() == 0:
		return "daemon_silent"
	case result.state == damaged || silence < -furthestAhead || g.state != following && disagreeingClock(g.segment) != clocks:
		return "clocks_disagree"
	case silence > idleSilence || counterUsed && silence > busySilence:
		return "daemon_silent"
	case counterUsed || verdict == verdictPending:
		return "calibrating"
	case verdict == verdictOff:
		return "counter_off"
	}
	return "counter_unfit"
}

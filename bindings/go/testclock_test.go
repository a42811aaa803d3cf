//go:build !fastclock_simulation

package fastclock

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestTheRulesThatEveryLanguageShares(t *testing.T) {
	table, err := os.ReadFile("../../tests/bindings/test_clock.txt")
	if err != nil {
		t.Fatal(err)
	}
	var clocks []*TestClock
	var markedWall, markedMonotonic int64
	for number, line := range strings.Split(string(table), "\n") {
		var word string
		var a, b, c int64
		fmt.Sscan(line, &word, &a, &b, &c)
		wall, steady, utc, holds := RealtimeNanos(), MonotonicNanos(), TrueTime(), true
		switch word {
		case "", "#":
		case "start":
			clocks = append(clocks, StartTestClock(time.Unix(0, a)))
		case "present":
			clocks = append(clocks, StartTestClockNow())
		case "leave":
			clocks[a].Stop()
			clocks = append(clocks[:a], clocks[a+1:]...)
		case "advance":
			clocks[a].Advance(time.Duration(b))
		case "step":
			clocks[a].Step(time.Duration(b))
		case "sync":
			clocks[a].SetSync(SyncState(b), time.Duration(c))
		case "mark":
			markedWall, markedMonotonic = wall, steady
		case "wait":
			ctx, cancel := context.WithTimeout(context.Background(), time.Duration(b))
			holds = WaitUntilPast(ctx, a) == []error{context.DeadlineExceeded, nil}[c]
			cancel()
		case "waiters":
			var waiting sync.WaitGroup
			for i := 0; i < 4; i++ {
				waiting.Add(1)
				go func() { WaitUntilPast(context.Background(), a); waiting.Done() }()
			}
			waiting.Wait()
		case "times":
			holds = [...]int64{wall, TAINanos(), TAIOrderedNanos(), RealtimeCoarseNanos(), steady, BoottimeNanos(),
				BoottimeOrderedNanos()} == [...]int64{a, a, a, a, b, b, b}
		case "utc":
			holds = utc == Interval{b, c, SyncState(a)} || a == 0 && utc == unbounded
		case "elapsed":
			wall, steady = wall-markedWall, steady-markedMonotonic
			holds = a <= wall && wall <= b && a <= steady && steady <= b
		default:
			holds = word == "real" && time.Since(Now()).Abs() < time.Minute
		}
		if !holds {
			t.Fatalf("line %d: %s", number+1, line)
		}
	}
}

func TestAValueAffectsNoOtherReadAndAWaitWithNoEndWaitsForTheState(t *testing.T) {
	clock := NewTestClock()
	clock.Advance(time.Hour)
	if ahead := clock.Now().Sub(Now()); ahead < 59*time.Minute || ReadStatus().Reason == "test_clock" {
		t.Errorf("it is %v ahead", ahead)
	}
	began, stamp := clock.MonotonicNanos(), clock.TrueTime().Latest
	clock.SetSync(SyncUnknown, 0)
	time.AfterFunc(20*time.Millisecond, func() { clock.SetSync(Synchronized, 5) })
	if err := clock.WaitUntilPast(context.Background(), stamp); err != nil || clock.MonotonicNanos() != began+6 {
		t.Error(err, clock.MonotonicNanos()-began)
	}
	cancelled, cancel := context.WithCancel(context.Background())
	cancel()
	if err := clock.WaitUntilPast(cancelled, stamp+1000); err != context.Canceled || clock.MonotonicNanos() != began+6 {
		t.Error(err, clock.MonotonicNanos()-began)
	}
}

func TestTheSecondOfTwoWaitsExceedsADeadlineThatTheFirstMet(t *testing.T) {
	for trial := 0; trial < 3; trial++ {
		clock := NewTestClock()
		if trial == 1 {
			clock.Step(-24 * time.Hour)
		}
		start := clock.Now()
		ctx, cancel := context.WithDeadline(context.Background(), start.Add(15*time.Second))
		if trial == 2 {
			cancel()
			ctx, cancel = context.WithTimeout(context.Background(), 15*time.Second)
		}
		first := clock.WaitUntilPast(ctx, start.Add(10*time.Second).UnixNano())
		second := clock.WaitUntilPast(ctx, start.Add(20*time.Second).UnixNano())
		cancel()
		if took := clock.Now().Sub(start); first != nil || second != context.DeadlineExceeded || took > 15*time.Second {
			t.Error(trial, first, second, took)
		}
	}
}

func TestTheRealClockAndAMockShareAnInterface(t *testing.T) {
	for _, clock := range []Clock{RealClock, NewTestClock()} {
		if time.Since(clock.Now()).Abs() > time.Minute || time.Duration(MonotonicNanos()-clock.MonotonicNanos()).Abs() > time.Minute {
			t.Error(clock)
		}
	}
}

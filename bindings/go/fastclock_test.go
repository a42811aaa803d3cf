//go:build !fastclock_simulation

package fastclock_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	fastclock "git.example.com/fastclock.git/bindings/go"
)

func TestWallClocksAreTheStandardOnes(t *testing.T) {
	for i, read := range []func() int64{
		fastclock.RealtimeNanos, fastclock.RealtimeOrderedNanos, fastclock.RealtimeCoarseNanos,
		func() int64 { return fastclock.Now().UnixNano() },
		func() int64 { return fastclock.NowOrdered().UnixNano() },
		func() int64 { return fastclock.StartSpan().Start().UnixNano() },
	} {
		before := time.Now().Add(-time.Millisecond).UnixNano()
		if ns := read(); ns < before || ns > time.Now().Add(time.Millisecond).UnixNano() {
			t.Errorf("read %d is %d ns from the standard clock", i, ns-before)
		}
	}
}

func ExampleStartTestClock() {
	clock := fastclock.StartTestClock(time.Unix(100, 0))
	defer clock.Stop()
	clock.SetSync(fastclock.Synchronized, 5*time.Millisecond)

	span, stamp := fastclock.StartSpan(), fastclock.TrueTime().Latest
	err := fastclock.WaitUntilPast(context.Background(), stamp)
	clock.Step(-time.Minute)
	fmt.Println(err, span.Elapsed(), fastclock.Now().Unix(), fastclock.RealtimeCoarseNanos())
	// Output: <nil> 10.000001ms 40 40010000001
}

func ExampleStartSpan() {
	span := fastclock.StartSpan()
	time.Sleep(2 * time.Millisecond)
	fmt.Println(span.Elapsed() > time.Millisecond)
	// Output: true
}

func ExampleReadStatus() {
	if status := fastclock.ReadStatus(); !status.Fast {
		fmt.Println("on the kernel's clock:", status.Reason)
	}
}

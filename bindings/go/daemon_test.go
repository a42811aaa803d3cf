//go:build linux && (amd64 || arm64) && !fastclock_simulation

package fastclock

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// useNewSegment starts this process's reader afresh, on a path where there is nothing yet.
func useNewSegment(t *testing.T) string {
	directory, err := os.MkdirTemp("/dev/shm", "fastclock.")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(directory) })
	path := filepath.Join(directory, "clock")
	t.Setenv("FASTCLOCK_SEGMENT", path)
	process = newReader()
	window, settledPath = nil, nil
	return path
}

func startDaemon(t *testing.T, flags ...string) (stop func()) {
	program := os.Getenv("FASTCLOCKD")
	if program == "" {
		t.Skip("FASTCLOCKD names no daemon")
	}
	daemon := exec.Command(program, append([]string{"--config=/dev/null", "--guest-pauses=never"}, flags...)...)
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func awaitReason(t *testing.T, reason string) Status {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(time.Millisecond) {
		status := ReadStatus()
		if status.Reason == reason {
			return status
		}
		if time.Now().After(deadline) {
			t.Fatalf("the reason is %s, not %s", status.Reason, reason)
		}
	}
}

func TestTheTestClockClosesTheFastPathUntilItStops(t *testing.T) {
	useNewSegment(t)
	startDaemon(t, "--coarse-interval=1ms")
	awaitReason(t, "fast")
	RealtimeCoarseNanos()
	clock := StartTestClock(time.Unix(0, 42))
	awaitReason(t, "test_clock")
	clock.SetSync(SyncUnknown, 0)
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	if RealtimeNanos() != 42 || RealtimeCoarseNanos() != 42 || IsFast() || WaitUntilPast(ctx, 0) == nil {
		t.Error("a read did not follow the mock clock")
	}
	clock.Stop()
	awaitReason(t, "fast")
}

func TestEachBadFileIsNamed(t *testing.T) {
	good := append([]byte("FASTCLCK\x01"), make([]byte, pageBytes+recordBytes-9)...)
	good[104] = 1
	write := func(bytes []byte, mode os.FileMode) func(string) error {
		return func(path string) error {
			_ = os.WriteFile(path, bytes, mode)
			return os.Chmod(path, mode)
		}
	}
	for reason, put := range map[string]func(string) error{
		"segment_missing":    func(string) error { return nil },
		"disabled":           func(string) error { return os.Setenv("FASTCLOCK_SEGMENT", "") },
		"segment_not_a_file": func(path string) error { return syscall.Mkfifo(path, 0o644) },
		"segment_short":      write(good[:pageBytes], 0o644),
		"segment_foreign":    write([]byte(strings.Repeat("text", 2000)), 0o644),
		"segment_newer":      write(append([]byte("FASTCLCK\x02"), good[9:]...), 0o644),
		"segment_writable":   write(good, 0o666),
		"daemon_silent":      write(good, 0o644),
	} {
		if err := put(useNewSegment(t)); err != nil {
			t.Fatal(err)
		}
		if status := ReadStatus(); status.Reason != reason || status.Fast || IsFast() {
			t.Errorf("got %+v, want %s", status, reason)
		}
	}
}

func TestStatusFollowsTheDaemon(t *testing.T) {
	useNewSegment(t)
	stop := startDaemon(t)
	status := awaitReason(t, "fast")
	if status.CounterHz < 1e6 || status.Detail == "" || status.ErrorBound <= 0 || status.Distance.Abs() > time.Millisecond {
		t.Errorf("%+v", status)
	}
	if allocations := testing.AllocsPerRun(1000, func() { Now(); StartSpan().Elapsed(); MonotonicCoarseNanos() }); allocations != 0 {
		t.Errorf("%v allocations a read", allocations)
	}
	stop()
	awaitReason(t, "daemon_silent")
	startDaemon(t, "--counter=off")
	awaitReason(t, "counter_off")
}

func TestTrueTimeHoldsTheStatedBoundOnTheCounterAndOffIt(t *testing.T) {
	if os.Getenv("FASTCLOCK_FAKE_TIME_DAEMON") == "" {
		t.Skip("FASTCLOCK_FAKE_TIME_DAEMON names no library")
	}
	t.Setenv("LD_PRELOAD", os.Getenv("FASTCLOCK_FAKE_TIME_DAEMON"))
	for _, flag := range []string{"--counter=auto", "--counter=off"} {
		useNewSegment(t)
		brief, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
		defer cancel()
		if err := WaitUntilPast(brief, 0); TrueTime() != unbounded || err != context.DeadlineExceeded {
			t.Errorf("with no daemon: %+v, %v", TrueTime(), err)
		}

		stop := startDaemon(t, flag)
		patient, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		for round := 0; round < 20; round++ {
			stamp := time.Now().UnixNano()
			err := WaitUntilPast(patient, stamp)
			before, interval := time.Now().UnixNano(), TrueTime()
			if err != nil || before < stamp+18e5 || interval.State != Synchronized || interval.Latest < before+18e5 || interval.Latest > before+1e10 {
				t.Fatalf("%s: %v, %+v at %d", flag, err, interval, before)
			}
		}
		stop()
		time.Sleep(1100 * time.Millisecond)
		if TrueTime() != unbounded {
			t.Errorf("a dead daemon's bound stands: %+v", TrueTime())
		}
	}
}

func TestNoClockGoesBackAcrossGoroutinesAsDaemonsAndSegmentsComeAndGo(t *testing.T) {
	path := useNewSegment(t)
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)

	for _, read := range []func() int64{MonotonicOrderedNanos, MonotonicCoarseNanos} {
		read, latest := read, new(atomic.Int64)
		for i := 0; i < 2; i++ {
			readers.Add(1)
			go func() {
				defer readers.Done()
				for !done.Load() && !t.Failed() {
					before := latest.Load()
					if ns := read(); ns < before || ns > nanotime()+int64(time.Millisecond) {
						t.Errorf("%d after %d", ns, before)
					} else {
						latest.CompareAndSwap(before, ns)
					}
				}
			}()
		}
	}
	for life := 0; life < 6; life++ {
		stop := startDaemon(t, "--coarse-interval=1ms")
		awaitReason(t, "fast")
		time.Sleep(20 * time.Millisecond)
		stop()
		if life%2 == 0 {
			os.Remove(path)
		}
		time.Sleep(40 * time.Millisecond)
	}
	if maps, _ := os.ReadFile("/proc/self/maps"); strings.Count(string(maps), path) != 1 {
		t.Errorf("the segment is mapped %d times", strings.Count(string(maps), path))
	}
}

func TestNoClockLeapsWhenTheSegmentIsZeroed(t *testing.T) {
	path := useNewSegment(t)
	startDaemon(t, "--coarse-interval=1ms")
	awaitReason(t, "fast")
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	last := [2]int64{MonotonicOrderedNanos(), MonotonicCoarseNanos()}
	if _, err := file.Write(make([]byte, 2*pageBytes)); err != nil {
		t.Fatal(err)
	}
	for end := nanotime() + 600e6; nanotime() < end; {
		for i, ns := range [2]int64{MonotonicOrderedNanos(), MonotonicCoarseNanos()} {
			if ahead := ns - nanotime(); ns < last[i] || ahead > 1e6 {
				t.Fatalf("%d after %d, and %d ahead of the kernel", ns, last[i], ahead)
			}
			last[i] = ns
		}
	}
	awaitReason(t, "fast")
}

func TestItLooksForTheSegmentThoughItsClockWasPutBack(t *testing.T) {
	useNewSegment(t)
	process.triedAt.Store(kernelNanos(monotonic) + int64(time.Hour))
	startDaemon(t)
	awaitReason(t, "fast")
}

func TestTAIAndBoottimeAreTheKernels(t *testing.T) {
	for i, read := range []func() int64{BoottimeNanos, BoottimeOrderedNanos, TAINanos, TAIOrderedNanos} {
		c := boottime + clock(i/2)
		if before, ns := kernelNanos(c), read(); ns < before-1e6 || ns > kernelNanos(c)+1e6 {
			t.Errorf("read %d is %d ns from the kernel's", i, ns-before)
		}
	}
}

// Each load's address depends on the load before, and there are far more than a CPU's caches hold.
var (
	nodes []uint64
	place uint64
)

func followNodes(count int) {
	next := place
	for i := 0; i < count; i++ {
		next = (next*1664525 + nodes[next]) % (1 << 24)
	}
	place = next
}

func median(values []int64) int64 {
	sort.Slice(values, func(a, b int) bool { return values[a] < values[b] })
	return values[len(values)/2]
}

func TestEveryDefaultDurationSeesCacheMissesAndDoesNotChargeTheNext(t *testing.T) {
	useNewSegment(t)
	startDaemon(t)
	nodes = make([]uint64, 1<<24)
	for i := range nodes {
		nodes[i] = 1
	}
	var laps Span
	for name, timer := range map[string]func(int) int64{
		"monotonic": func(n int) int64 { start := MonotonicNanos(); followNodes(n); return MonotonicNanos() - start },
		"boottime":  func(n int) int64 { start := BoottimeNanos(); followNodes(n); return BoottimeNanos() - start },
		"span":      func(n int) int64 { span := StartSpan(); followNodes(n); return int64(span.Elapsed()) },
		"lap":       func(n int) int64 { laps.Lap(); followNodes(n); return int64(laps.Lap()) },
	} {
		awaitReason(t, "fast")
		var standard, ours, next []int64
		for trial := 0; trial < 2001; trial++ {
			start := time.Now()
			followNodes(8)
			took, oursTook, nextTook := int64(time.Since(start)), timer(8), timer(0)
			standard, ours, next = append(standard, took), append(ours, oursTook), append(next, nextTook)
		}
		if work := median(standard); median(ours) < work/2 || median(ours) > 2*work || median(next) > work/2 {
			t.Errorf("%s: %d ns and then %d, for work of %d", name, median(ours), median(next), work)
		}
	}
}

func TestLapsAddUpToTheWhole(t *testing.T) {
	useNewSegment(t)
	for _, reason := range []string{"segment_missing", "fast"} {
		awaitReason(t, reason)
		first := StartSpan()
		span, sum := first, time.Duration(0)
		for lap := 0; lap < 100000; lap++ {
			sum += span.Lap()
		}
		if sum <= 0 || int64(sum) != span.monotonic-first.monotonic || !span.Start().After(first.Start()) ||
			sum > first.Elapsed() || time.Since(span.Start()).Abs() > time.Minute {
			t.Errorf("%s: %v from %+v to %+v", reason, sum, first, span)
		}
		if reason != "fast" {
			startDaemon(t)
		}
	}
}

// readsLookWithin reports whether the reads of that long looked for the segment.
func readsLookWithin(duration time.Duration) bool {
	triedAt := process.triedAt.Load()
	for start := time.Now(); time.Since(start) < duration; time.Sleep(time.Millisecond) {
		RealtimeNanos()
	}
	return process.triedAt.Load() != triedAt
}

func TestWhereFastclockIsNotInstalledOnlyAttachLooksAgain(t *testing.T) {
	folder := filepath.Dir(useNewSegment(t))
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	RealtimeNanos()
	if err := os.Mkdir(folder, 0o755); err != nil || readsLookWithin(500*time.Millisecond) {
		t.Fatal("a read looked again, or ", err)
	}
	if Attach().Reason != "segment_missing" || !readsLookWithin(time.Second) {
		t.Fatal("no read looked, though Attach has seen the folder")
	}
	if Attach(NoRetry); readsLookWithin(500 * time.Millisecond) {
		t.Fatal("a read looked after NoRetry")
	}
}

func TestAReadLooksForAnotherSegmentOnlyAfterASecondOfSilence(t *testing.T) {
	useNewSegment(t)
	kill := startDaemon(t)
	awaitReason(t, "fast")
	kill()
	heartbeat := process.gate.Load().segment.report.heartbeat.Load()
	if readsLookWithin(400*time.Millisecond) && nanotime()-heartbeat < desertedAfter {
		t.Error("a read looked during a short silence")
	}
	if !readsLookWithin(1200 * time.Millisecond) {
		t.Error("no read looked after a long one")
	}
}

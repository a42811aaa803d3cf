//go:build linux && (amd64 || arm64) && !fastclock_simulation

package fastclock

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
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
	daemon := exec.Command(program, append([]string{"--config=/dev/null"}, flags...)...)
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
		t.Error("a read did not follow the test's clock")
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

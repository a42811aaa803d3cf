package fastclock;

import fastclock.FastClock.Interval;
import fastclock.FastClock.SyncState;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * A clock that a test drives. Until it is closed, every method of {@link FastClock} gives its time,
 * with a daemon and a native library or without. Its time stands still between calls.
 *
 * <p>There is one in a JVM, so tests that use it cannot run in parallel with others.
 */
public final class TestClock implements AutoCloseable {
    private static volatile TestClock current;

    private long realtime;
    private long monotonic;
    private SyncState state = SyncState.SYNCHRONIZED;
    private long error;

    private TestClock(long realtime) {
        this.realtime = realtime;
    }

    /** Turns it on at that time, with monotonic at 0. True time is synchronized, with no error. */
    public static TestClock start(Instant wall) {
        TestClock clock = new TestClock(Duration.between(Instant.EPOCH, wall).toNanos());
        current = clock;
        return clock;
    }

    /** Lets time pass, on every clock. A negative duration is ignored. */
    public void advance(Duration by) {
        advanceNanos(TimeUnit.NANOSECONDS.convert(by));
    }

    /** Sets the wall clock forward or back. The monotonic clock does not move. */
    public synchronized void step(Duration by) {
        realtime = sum(realtime, TimeUnit.NANOSECONDS.convert(by));
    }

    /**
     * Makes {@link FastClock#trueTime} give that state, and the wall clock give or take
     * {@code maxError}. {@link FastClock#waitUntilPast} advances this clock instead of sleeping.
     */
    public synchronized void setSync(SyncState newState, Duration maxError) {
        state = Objects.requireNonNull(newState, "state");
        error = Math.max(TimeUnit.NANOSECONDS.convert(maxError), 0);
    }

    /** Returns to the real time. */
    @Override
    public void close() {
        if (current == this) {
            current = null;
        }
    }

    /** Null while there is none. */
    static TestClock current() {
        return current;
    }

    synchronized long realtimeNanos() {
        return realtime;
    }

    synchronized long monotonicNanos() {
        return monotonic;
    }

    synchronized Interval trueTime() {
        return state == SyncState.UNKNOWN ? new Interval(Long.MIN_VALUE, Long.MAX_VALUE, state)
            : new Interval(sum(realtime, -error), sum(realtime, error), state);
    }

    synchronized boolean waitUntilPast(long realtimeNanos, long timeoutNanos) {
        long earliest = trueTime().earliestNanos();
        long needed = earliest > realtimeNanos ? 0 : sum(sum(realtimeNanos, ~earliest), 2);
        boolean getsThere = state != SyncState.UNKNOWN && needed <= timeoutNanos;
        advanceNanos(getsThere ? needed : timeoutNanos);
        return trueTime().earliestNanos() > realtimeNanos;
    }

    private synchronized void advanceNanos(long by) {
        realtime = sum(realtime, Math.max(by, 0));
        monotonic = sum(monotonic, Math.max(by, 0));
    }

    /** Stops at the ends of the range. */
    private static long sum(long a, long b) {
        try {
            return Math.addExact(a, b);
        } catch (ArithmeticException overflow) {
            return b < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
    }
}

package fastclock;

import fastclock.FastClock.Interval;
import fastclock.FastClock.SyncState;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * A clock that a test drives. Its time stands still between calls.
 *
 * <p>One from {@link #create} is only a value. Pass it to the code under test, which lets tests run
 * in parallel. One from {@link #start} or {@link #startNow} also gives its time to every method of
 * {@link FastClock} in the JVM, until it is closed, so its test must run alone.
 */
public final class TestClock implements AutoCloseable, InstantSource {
    /** Those that are started and not closed. The last of them is the current one. */
    private static final Deque<TestClock> STARTED = new ArrayDeque<>();

    private static volatile TestClock current;

    private long realtime;
    private long monotonic;
    private SyncState state = SyncState.SYNCHRONIZED;
    private long error;

    private TestClock(long realtime, long monotonic) {
        this.realtime = realtime;
        this.monotonic = monotonic;
    }

    /** Returns one that stands at the present, and affects no other read. */
    public static TestClock create() {
        return new TestClock(FastClock.realtimeOrderedNanos(), FastClock.monotonicOrderedNanos());
    }

    /**
     * Turns one on at that time, with monotonic at 0. True time is synchronized, with no error. It
     * hides any other until it is closed.
     */
    public static TestClock start(Instant wall) {
        return new TestClock(Duration.between(Instant.EPOCH, wall).toNanos(), 0).turnOn();
    }

    /** Turns one on at the present, so that an earlier time keeps its meaning. */
    public static TestClock startNow() {
        return create().turnOn();
    }

    private TestClock turnOn() {
        synchronized (STARTED) {
            STARTED.addLast(this);
            current = this;
        }
        return this;
    }

    /** Lets time pass, on every clock. A negative duration is ignored. */
    public void advance(Duration by) {
        advanceNanos(TimeUnit.NANOSECONDS.convert(by));
    }

    /** Sets the wall clock forward or back. The monotonic clock does not move. */
    public synchronized void step(Duration by) {
        realtime = sum(realtime, TimeUnit.NANOSECONDS.convert(by));
    }

    /** Makes true time give that state, and the wall clock give or take {@code maxError}. */
    public synchronized void setSync(SyncState newState, Duration maxError) {
        state = Objects.requireNonNull(newState, "state");
        error = Math.max(TimeUnit.NANOSECONDS.convert(maxError), 0);
    }

    /** Returns to the clock that this one hid, or to the real time. */
    @Override
    public void close() {
        synchronized (STARTED) {
            STARTED.remove(this);
            current = STARTED.peekLast();
        }
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochSecond(0, realtimeNanos());
    }

    /** Null while there is none. */
    static TestClock current() {
        return current;
    }

    /** Returns its wall clock, in nanoseconds since 1970. */
    public synchronized long realtimeNanos() {
        return realtime;
    }

    /** Returns its monotonic time. */
    public synchronized long monotonicNanos() {
        return monotonic;
    }

    /** Is {@link FastClock#trueTime} on this clock. */
    public synchronized Interval trueTime() {
        return state == SyncState.UNKNOWN ? new Interval(0, Long.MAX_VALUE, state)
            : new Interval(sum(realtime, -error), sum(realtime, error), state);
    }

    /**
     * Is {@link FastClock#waitUntilPast} on this clock. It does not sleep, but moves the clock to
     * the wait's end or its timeout, whichever is first.
     */
    public synchronized boolean waitUntilPast(long realtimeNanos, Duration timeout) {
        long timeoutNanos = Math.max(TimeUnit.NANOSECONDS.convert(timeout), 0);
        long earliest = trueTime().earliestNanos();
        long needed = earliest > realtimeNanos ? 0 : sum(sum(realtimeNanos, ~earliest), 2);
        boolean getsThere = state != SyncState.UNKNOWN && needed <= timeoutNanos;
        advanceNanos(getsThere ? needed : timeoutNanos);
        return state != SyncState.UNKNOWN && trueTime().earliestNanos() > realtimeNanos;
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

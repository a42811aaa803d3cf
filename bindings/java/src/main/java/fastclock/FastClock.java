package fastclock;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * The host's shared fastclock. Without its native library, every method answers from the JVM's own
 * clocks; without its daemon, from the kernel's.
 *
 * <p>The jar carries the library. A {@code libfastclock-jni.so} at the path in the system property
 * {@code fastclock.library}, or on {@code java.library.path}, comes first.
 */
public final class FastClock {
    private static final long NANOS_PER_MILLI = 1_000_000L;
    private static final long NANOS_PER_SECOND = 1_000_000_000L;

    // The segment and the gate, as <fastclock/layout.h> and <fastclock/read.h> have them.
    private static final int FLOOR_AT = 64;
    private static final int FIRST_SLOT_AT = 128;
    private static final int SECOND_SLOT_AT = 192;
    private static final int OWNER_AT = 256;
    private static final int MONOTONIC_AT = 264;
    private static final int REALTIME_AT = 272;
    private static final long OWNER_ALIVE = 0x3fffffffL;
    private static final long GATE_TICK = 1L << 32;
    private static final long LEASE_NANOS = 1L << 29;
    private static final int FINE_KEY_SHIFT = 27;

    private static final SyncState[] STATES = SyncState.values();
    private static final long WAIT_SLICE_NANOS = 10 * NANOS_PER_MILLI;

    private static final String WHY_NOT_NATIVE = NativeLibrary.find(FastClock::load);
    private static final boolean NATIVE = WHY_NOT_NATIVE == null;

    /** Where the library maps the segment; 0 if we cannot read memory. */
    private static final long WINDOW = NATIVE && Memory.isReadable() ? window() : 0;
    private static final long GATE = WINDOW == 0 ? 0 : gate();
    private static final long LEASE = WINDOW == 0 ? 0 : lease();
    private static final long CACHED_KEY = WINDOW == 0 ? 0 : verdict();

    /**
     * Which source this process reads, and why.
     *
     * @param reason a stable word: one that fastclockctl gives, or {@code no_native_library}
     * @param explanation the same as a sentence
     * @param distanceNanos our monotonic time minus the kernel's, measured during the call
     * @param errorBoundNanos the most that the two are apart, while the kernel keeps its rate
     * @param counterHz the counter's rate; 0 on the kernel's clock
     */
    public record Status(String reason, String explanation, long distanceNanos,
            long errorBoundNanos, long counterHz) {
        /** Returns whether reads come from the counter. */
        public boolean fast() {
            return "fast".equals(reason);
        }
    }

    /** How well the host knows UTC. */
    public enum SyncState {
        /** Nothing bounds it, and the interval is unbounded. */
        UNKNOWN,
        /** The time daemon is hearing from its sources. */
        SYNCHRONIZED,
        /** It is not. The interval still holds, and keeps widening. */
        FREE_RUNNING
    }

    /** An interval that holds UTC, in nanoseconds since 1970. Both ends are included. */
    public record Interval(long earliestNanos, long latestNanos, SyncState state) {
    }

    private FastClock() {
    }

    /** Returns nanoseconds since 1970, fit to be compared across threads. */
    public static long realtimeOrderedNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.realtimeNanos();
        }
        return NATIVE ? realtimeOrdered() : jvmRealtimeNanos();
    }

    /**
     * Returns nanoseconds since 1970, from a plain read. Unlike {@link Instant#now}, it can be a
     * microsecond earlier than a time that another thread has just handed over.
     */
    public static long realtimeNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.realtimeNanos();
        }
        return NATIVE ? realtime() : jvmRealtimeNanos();
    }

    /**
     * Returns milliseconds since 1970, from a plain read. Unlike {@link System#currentTimeMillis},
     * it can be one less than another thread has just seen; that of {@link #orderedClock} cannot.
     */
    public static long currentTimeMillis() {
        return Math.floorDiv(realtimeNanos(), NANOS_PER_MILLI);
    }

    /** Returns the time of {@link System#nanoTime}, by an ordered read, as that is. */
    public static long monotonicNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.monotonicNanos();
        }
        return NATIVE ? monotonicUnlessKernels(true) : System.nanoTime();
    }

    /** Returns {@link #monotonicNanos}. */
    public static long monotonicOrderedNanos() {
        return monotonicNanos();
    }

    /**
     * Returns that time by a plain read, to compare only within one thread. It does not wait for
     * work that is waiting for memory, so a short duration from it can be far too small.
     */
    public static long monotonicPlainNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.monotonicNanos();
        }
        return NATIVE ? monotonicUnlessKernels(false) : System.nanoTime();
    }

    /**
     * Returns CLOCK_TAI, from a plain read. It equals realtime until a time daemon has told the
     * kernel their difference.
     *
     * @throws UnsupportedOperationException without the native library, as the next four do
     */
    public static long taiNanos() {
        return linuxClock(true, false);
    }

    /** Returns CLOCK_TAI, fit to be compared across threads. */
    public static long taiOrderedNanos() {
        return linuxClock(true, true);
    }

    /** Returns CLOCK_BOOTTIME, which also counts the time in suspend, from an ordered read. */
    public static long boottimeNanos() {
        return linuxClock(false, true);
    }

    /** Returns CLOCK_BOOTTIME, from a plain read. */
    public static long boottimePlainNanos() {
        return linuxClock(false, false);
    }

    /** Returns {@link #boottimeNanos}. */
    public static long boottimeOrderedNanos() {
        return linuxClock(false, true);
    }

    /** Returns a recent time, in nanoseconds since 1970. */
    public static long realtimeCoarseNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.realtimeNanos();
        }
        return NATIVE ? coarse(REALTIME_AT) : System.currentTimeMillis() * NANOS_PER_MILLI;
    }

    /** Returns a recent monotonic time. */
    public static long monotonicCoarseNanos() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.monotonicNanos();
        }
        return NATIVE ? coarse(MONOTONIC_AT) : System.nanoTime();
    }

    /** Returns whether a read now would come from the CPU's counter. */
    public static boolean isFast() {
        return NATIVE && TestClock.current() == null && fast();
    }

    /** Returns which source this process reads, and why. */
    public static Status status() {
        if (TestClock.current() != null) {
            return new Status("test_clock", "the clock for tests is on", 0, 0, 0);
        }
        if (!NATIVE) {
            return new Status("no_native_library", WHY_NOT_NATIVE, 0, 0, 0);
        }
        long[] figures = new long[3];
        String[] words = status(figures).split("\n");
        return new Status(words[0], words[1], figures[0], figures[1], figures[2]);
    }

    /**
     * Starts the embedded clock, a thread that makes reads fast where no daemon runs. It does not
     * wait.
     *
     * @return {@code "fast"}, or else why reads will not be, as in {@link Status#reason}
     */
    public static String embed() {
        return NATIVE ? startEmbedded() : status().reason();
    }

    /** Looks for the daemon's segment now, even where a read would not. */
    public static Status attach() {
        return attach(false);
    }

    /**
     * Looks for the segment once more. No other call opens or maps a file after this, which is for
     * a program that is about to forbid system calls.
     */
    public static Status attachWithoutRetry() {
        return attach(true);
    }

    private static Status attach(boolean isLast) {
        if (NATIVE) {
            look(isLast);
        }
        return status();
    }

    /** Returns the earliest and the latest that UTC can be, at a moment within the call. */
    public static Interval trueTime() {
        TestClock test = TestClock.current();
        if (test != null) {
            return test.trueTime();
        }
        long[] ends = {0, Long.MAX_VALUE};
        SyncState state = NATIVE ? STATES[trueTime(ends)] : SyncState.UNKNOWN;
        return new Interval(ends[0], ends[1], state);
    }

    /**
     * A commit wait, which waits out an unknown state.
     *
     * @return true as soon as UTC is certainly later than that, or false at the timeout
     * @throws InterruptedException within 10 ms of an interrupt
     */
    public static boolean waitUntilPast(long realtimeNanos, Duration timeout)
            throws InterruptedException {
        long start = System.nanoTime();
        long allowed = Math.max(TimeUnit.NANOSECONDS.convert(timeout), 0);
        TestClock test = TestClock.current();
        if (test != null) {
            return test.waitUntilPast(realtimeNanos, timeout);
        }
        for (long left = allowed;; left = allowed - (System.nanoTime() - start)) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            long slice = Math.min(left, WAIT_SLICE_NANOS);
            if (!NATIVE) {
                TimeUnit.NANOSECONDS.sleep(slice);
            } else if (awaitPast(realtimeNanos, slice)) {
                return true;
            }
            if (left <= 0) {
                return false;
            }
        }
    }

    /**
     * Returns {@link #realtimeNanos} for {@code java.time}, in UTC. Unlike those of
     * {@link Clock#systemUTC}, its reads are plain, and so are in order only within one thread.
     */
    public static Clock clock() {
        return new Zoned(ZoneOffset.UTC, false);
    }

    /** Returns {@link #realtimeOrderedNanos} for {@code java.time}, in UTC. */
    public static Clock orderedClock() {
        return new Zoned(ZoneOffset.UTC, true);
    }

    /** The JVM has neither clock, and another in its place would be wrong. */
    private static long linuxClock(boolean isTai, boolean ordered) {
        TestClock test = TestClock.current();
        if (test != null) {
            return isTai ? test.realtimeNanos() : test.monotonicNanos();
        }
        if (!NATIVE) {
            throw new UnsupportedOperationException(
                "TAI and boottime need the native library: " + WHY_NOT_NATIVE);
        }
        return taiOrBoottime(isTai, ordered);
    }

    /** The C header's inline read. */
    private static long coarse(int at) {
        long gate = WINDOW == 0 ? 0 : Memory.load(GATE);
        if ((gate & GATE_TICK) != 0 && (Memory.load(WINDOW + OWNER_AT) & OWNER_ALIVE) != 0) {
            long nanos = Memory.load(WINDOW + at);
            long realtime = at == REALTIME_AT ? nanos : Memory.load(WINDOW + REALTIME_AT);
            if ((realtime - Memory.load(LEASE) & -LEASE_NANOS) == 0 && Memory.load(GATE) == gate) {
                return nanos;
            }
        }
        return slowCoarse(at == REALTIME_AT);
    }

    /** With no daemon, this spares the native call for as long as the library's key stands. */
    private static long monotonicUnlessKernels(boolean ordered) {
        if (WINDOW != 0 && (int) Memory.load(GATE) == 0) {
            long cached = Memory.load(CACHED_KEY);
            long nanos = System.nanoTime();
            if (fallbackKey(nanos) == cached) {
                return nanos;
            }
        }
        return ordered ? monotonicOrdered() : monotonic();
    }

    /**
     * The key that the library caches when the kernel's time needs no clamping. fallback_cache.h
     * explains it, and FallbackKeyCheck.java holds the two copies to each other.
     */
    private static long fallbackKey(long kernelNanos) {
        return Memory.load(GATE) + 1 + Memory.load(WINDOW + FIRST_SLOT_AT)
            + Memory.load(WINDOW + SECOND_SLOT_AT) + Memory.load(WINDOW + FLOOR_AT)
            + (kernelNanos >>> FINE_KEY_SHIFT);
    }

    private static long jvmRealtimeNanos() {
        Instant now = Instant.now();
        return now.getEpochSecond() * NANOS_PER_SECOND + now.getNano();
    }

    /** The library binds the methods of whichever class loads it, so this must be here. */
    @SuppressWarnings("restricted")
    private static void load(String path) {
        if (path == null) {
            System.loadLibrary(NativeLibrary.NAME.concat("-jni"));
        } else {
            System.load(path);
        }
        look(false); // throws if the library is older than this jar, and so lacks a method
    }

    private static native long realtime();

    private static native long realtimeOrdered();

    private static native long taiOrBoottime(boolean isTai, boolean ordered);

    private static native String startEmbedded();

    private static native void look(boolean isLast);

    private static native long lease();

    private static native long monotonic();

    private static native long monotonicOrdered();

    private static native long slowCoarse(boolean realtime);

    private static native long window();

    private static native long gate();

    private static native long verdict();

    private static native String status(long[] figures);

    private static native int trueTime(long[] ends);

    private static native boolean awaitPast(long realtimeNanos, long timeoutNanos);

    private static native boolean fast();

    private static final class Zoned extends Clock {
        private final ZoneId zone;
        private final boolean ordered;

        Zoned(ZoneId zone, boolean ordered) {
            this.zone = Objects.requireNonNull(zone, "zone");
            this.ordered = ordered;
        }

        private long nanos() {
            return ordered ? realtimeOrderedNanos() : realtimeNanos();
        }

        @Override
        public ZoneId getZone() {
            return zone;
        }

        @Override
        public Clock withZone(ZoneId other) {
            return new Zoned(other, ordered);
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochSecond(0, nanos());
        }

        @Override
        public long millis() {
            return Math.floorDiv(nanos(), NANOS_PER_MILLI);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Zoned zoned && zone.equals(zoned.zone)
                && ordered == zoned.ordered;
        }

        @Override
        public int hashCode() {
            return zone.hashCode();
        }

        @Override
        public String toString() {
            return "FastClock[" + zone + (ordered ? ", ordered]" : "]");
        }
    }
}

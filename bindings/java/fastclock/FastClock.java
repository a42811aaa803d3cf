package fastclock;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Objects;

/**
 * The host's shared fastclock. Without its native library, every method answers from the JVM's own
 * clocks; without its daemon, from the kernel's.
 *
 * <p>The library, {@code libfastclock-jni.so}, is found on {@code java.library.path}, or at the
 * path in the system property {@code fastclock.library}.
 */
public final class FastClock {
    private static final long NANOS_PER_MILLI = 1_000_000L;
    private static final long NANOS_PER_SECOND = 1_000_000_000L;

    // The coarse line, as <fastclock/layout.h> has it.
    private static final int OWNER_AT = 0;
    private static final int MONOTONIC_AT = 8;
    private static final int REALTIME_AT = 16;
    private static final long OWNER_ALIVE = 0x3fffffffL;

    private static final boolean NATIVE = load();

    /** Where the library keeps its pointer to the mapped line; 0 if we cannot read memory. */
    private static final long LINE_POINTER = NATIVE && Memory.isReadable() ? linePointer() : 0;

    private FastClock() {
    }

    /** Returns nanoseconds since 1970, from an unfenced counter read. */
    public static long realtimeNanos() {
        return NATIVE ? realtime() : jvmRealtimeNanos();
    }

    /** Returns milliseconds since 1970. */
    public static long currentTimeMillis() {
        return NATIVE ? realtime() / NANOS_PER_MILLI : System.currentTimeMillis();
    }

    /** Returns the time of {@link System#nanoTime}, to be compared within one thread. */
    public static long monotonicNanos() {
        return NATIVE ? monotonic() : System.nanoTime();
    }

    /** Returns the time of {@link System#nanoTime}, fit to be compared across threads. */
    public static long monotonicOrderedNanos() {
        return NATIVE ? monotonicOrdered() : System.nanoTime();
    }

    /** Returns a recent time, in nanoseconds since 1970. */
    public static long realtimeCoarseNanos() {
        return NATIVE ? coarse(REALTIME_AT) : System.currentTimeMillis() * NANOS_PER_MILLI;
    }

    /** Returns a recent monotonic time. */
    public static long monotonicCoarseNanos() {
        return NATIVE ? coarse(MONOTONIC_AT) : System.nanoTime();
    }

    /** Returns whether a read now would come from the CPU's counter. */
    public static boolean isFast() {
        return NATIVE && fast();
    }

    /** Returns this clock for {@code java.time}, in UTC. */
    public static Clock clock() {
        return new Zoned(ZoneOffset.UTC);
    }

    /** The C header's inline read. The library never unmaps a line. */
    private static long coarse(int at) {
        long line = LINE_POINTER == 0 ? 0 : Memory.load(LINE_POINTER);
        if (line != 0 && (Memory.load(line + OWNER_AT) & OWNER_ALIVE) != 0) {
            return Memory.load(line + at);
        }
        return slowCoarse(at == REALTIME_AT);
    }

    private static long jvmRealtimeNanos() {
        Instant now = Instant.now();
        return now.getEpochSecond() * NANOS_PER_SECOND + now.getNano();
    }

    private static boolean load() {
        try {
            String path = System.getProperty("fastclock.library");
            if (path == null) {
                System.loadLibrary("fastclock-jni");
            } else {
                System.load(path);
            }
            return true;
        } catch (UnsatisfiedLinkError | SecurityException | IllegalCallerException missing) {
            return false;
        }
    }

    private static native long realtime();

    private static native long monotonic();

    private static native long monotonicOrdered();

    private static native long slowCoarse(boolean realtime);

    private static native long linePointer();

    private static native boolean fast();

    private static final class Zoned extends Clock {
        private final ZoneId zone;

        Zoned(ZoneId zone) {
            this.zone = Objects.requireNonNull(zone, "zone");
        }

        @Override
        public ZoneId getZone() {
            return zone;
        }

        @Override
        public Clock withZone(ZoneId other) {
            return new Zoned(other);
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochSecond(0, realtimeNanos());
        }

        @Override
        public long millis() {
            return currentTimeMillis();
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Zoned && zone.equals(((Zoned) other).zone);
        }

        @Override
        public int hashCode() {
            return zone.hashCode();
        }

        @Override
        public String toString() {
            return "FastClock[" + zone + "]";
        }
    }
}

import fastclock.FastClock;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.LongSupplier;

/** Checks every clock against the JVM's for as long as input is open, then says if it is fast. */
public final class FastClockCheck {
    private static final long SLACK = 1_000_000L;
    private static final long COARSE_SLACK = 2_000_000_000L;

    private FastClockCheck() {
    }

    private static void expect(boolean condition, String what) {
        if (!condition) {
            throw new AssertionError(what);
        }
    }

    private static long nanos(Instant instant) {
        return instant.getEpochSecond() * 1_000_000_000L + instant.getNano();
    }

    private static long agrees(LongSupplier ours, LongSupplier jvm, long lag, String what) {
        long before = jvm.getAsLong();
        long value = ours.getAsLong();
        expect(value >= before - lag && value <= jvm.getAsLong() + SLACK, what);
        return value;
    }

    private static long checkAll(long lastCoarse) {
        LongSupplier wall = () -> nanos(Instant.now());
        agrees(FastClock::realtimeNanos, wall, SLACK, "realtime");
        agrees(() -> FastClock.currentTimeMillis() * 1_000_000L, wall, 2 * SLACK, "millis");
        agrees(() -> nanos(FastClock.clock().instant()), wall, SLACK, "instant");
        agrees(FastClock::realtimeOrderedNanos, wall, SLACK, "ordered realtime");
        agrees(() -> nanos(FastClock.orderedClock().instant()), wall, SLACK, "ordered instant");
        agrees(() -> FastClock.orderedClock().millis() * 1_000_000L, wall, 2 * SLACK, "its millis");
        agrees(FastClock::monotonicNanos, System::nanoTime, SLACK, "monotonic");
        agrees(FastClock::monotonicPlainNanos, System::nanoTime, SLACK, "plain monotonic");
        agrees(FastClock::monotonicOrderedNanos, System::nanoTime, SLACK, "ordered");
        agrees(FastClock::realtimeCoarseNanos, wall, COARSE_SLACK, "coarse realtime");
        long coarse =
            agrees(FastClock::monotonicCoarseNanos, System::nanoTime, COARSE_SLACK, "coarse");
        expect(coarse >= lastCoarse, "coarse went back");
        return coarse;
    }

    public static void main(String[] arguments) throws java.io.IOException {
        Clock tokyo = FastClock.clock().withZone(ZoneId.of("Asia/Tokyo"));
        expect(tokyo.getZone().equals(ZoneId.of("Asia/Tokyo")), "zone");
        expect(!tokyo.equals(FastClock.clock()), "equal across zones");
        expect(FastClock.clock().equals(FastClock.clock()), "equals");
        expect(!FastClock.orderedClock().withZone(tokyo.getZone()).equals(tokyo), "order is kept");

        // Each line of input asks for a verdict, once the coarse clock has been seen to move.
        long coarse = checkAll(Long.MIN_VALUE);
        while (System.in.read() == '\n') {
            boolean fast = false;
            for (long until = coarse + 200_000_000L; coarse < until; fast |= FastClock.isFast()) {
                coarse = checkAll(coarse);
            }
            System.out.println(fast ? "fast" : "slow");
        }
    }
}

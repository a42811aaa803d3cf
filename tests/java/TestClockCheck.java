import fastclock.FastClock;
import fastclock.FastClock.Interval;
import fastclock.FastClock.SyncState;
import fastclock.TestClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The tests' clock drives every read, and a commit wait. */
public final class TestClockCheck {
    private TestClockCheck() {
    }

    private static void expect(Object got, Object wanted) {
        if (!got.equals(wanted)) {
            throw new AssertionError(got + " is not " + wanted);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        FastClock.realtimeCoarseNanos();
        try (TestClock clock = TestClock.start(Instant.ofEpochSecond(0, 1000))) {
            clock.advance(Duration.ofNanos(7));
            clock.step(Duration.ofNanos(-107));
            expect(List.of(FastClock.realtimeNanos(), FastClock.realtimeOrderedNanos(),
                FastClock.realtimeCoarseNanos(), FastClock.currentTimeMillis(),
                FastClock.monotonicNanos(), FastClock.monotonicOrderedNanos(),
                FastClock.monotonicCoarseNanos()), List.of(900L, 900L, 900L, 0L, 7L, 7L, 7L));
            expect(FastClock.status().reason() + FastClock.isFast(), "test_clockfalse");

            clock.setSync(SyncState.FREE_RUNNING, Duration.ofNanos(30));
            expect(FastClock.trueTime(), new Interval(870, 930, SyncState.FREE_RUNNING));
            expect(FastClock.waitUntilPast(930, Duration.ofNanos(50)), false);
            expect(FastClock.waitUntilPast(930, Duration.ofDays(1)), true);
            expect(FastClock.monotonicNanos(), 7L + 61);
            clock.setSync(SyncState.UNKNOWN, Duration.ZERO);
            expect(FastClock.waitUntilPast(0, Duration.ofDays(200_000)), false);
            expect(FastClock.monotonicNanos(), Long.MAX_VALUE);
        }
        expect(Math.abs(FastClock.currentTimeMillis() - System.currentTimeMillis()) < 60_000, true);
    }
}

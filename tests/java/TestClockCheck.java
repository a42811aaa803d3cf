import fastclock.FastClock;
import fastclock.FastClock.Interval;
import fastclock.FastClock.SyncState;
import fastclock.TestClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs test_clock.txt, whose path is its argument, and then what only Java has. */
public final class TestClockCheck {
    private static final List<TestClock> CLOCKS = new ArrayList<>();
    private static long markedWall;
    private static long markedMonotonic;

    private TestClockCheck() {
    }

    private static void expect(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError(what);
        }
    }

    private static boolean waitUntil(long nanos, long timeout) {
        try {
            return FastClock.waitUntilPast(nanos, Duration.ofNanos(timeout));
        } catch (InterruptedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static boolean holds(String word, long a, long b, long c) {
        long wall = FastClock.realtimeNanos() - markedWall;
        long monotonic = FastClock.monotonicNanos() - markedMonotonic;
        return switch (word) {
            case "wait" -> waitUntil(a, b) == (c != 0);
            case "waiters" -> IntStream.range(0, 4).parallel().allMatch(i -> waitUntil(a, 9999));
            case "times" -> List.of(FastClock.realtimeNanos(), FastClock.realtimeOrderedNanos(),
                FastClock.realtimeCoarseNanos(), FastClock.taiNanos(), FastClock.monotonicNanos(),
                FastClock.monotonicOrderedNanos(), FastClock.monotonicCoarseNanos(),
                FastClock.boottimeOrderedNanos()).equals(List.of(a, a, a, a, b, b, b, b))
                && "test_clock".equals(FastClock.status().reason()) && !FastClock.isFast();
            case "utc" -> FastClock.trueTime().equals(new Interval(b,
                a == 0 ? Long.MAX_VALUE : c, SyncState.values()[(int) a]));
            case "elapsed" -> a <= Math.min(wall, monotonic) && Math.max(wall, monotonic) <= b;
            default -> "real".equals(word)
                && Math.abs(FastClock.currentTimeMillis() - System.currentTimeMillis()) < 60_000;
        };
    }

    private static void run(String line) {
        String[] words = (line + " 0 0 0").split(" ");
        long a = Long.parseLong(words[1]);
        long b = Long.parseLong(words[2]);
        long c = Long.parseLong(words[3]);
        switch (words[0]) {
            case "start" -> CLOCKS.add(TestClock.start(Instant.ofEpochSecond(0, a)));
            case "present" -> CLOCKS.add(TestClock.startNow());
            case "leave" -> CLOCKS.remove((int) a).close();
            case "advance" -> CLOCKS.get((int) a).advance(Duration.ofNanos(b));
            case "step" -> CLOCKS.get((int) a).step(Duration.ofNanos(b));
            case "sync" -> CLOCKS.get((int) a).setSync(SyncState.values()[(int) b],
                Duration.ofNanos(c));
            case "mark" -> {
                markedWall = FastClock.realtimeNanos();
                markedMonotonic = FastClock.monotonicNanos();
            }
            default -> expect(holds(words[0], a, b, c), line);
        }
    }

    public static void main(String[] arguments) throws IOException {
        FastClock.realtimeCoarseNanos();
        Files.readAllLines(Path.of(arguments[0])).stream()
            .filter(line -> !line.isEmpty() && !line.startsWith("#")).forEach(TestClockCheck::run);

        TestClock value = TestClock.create();
        value.setSync(SyncState.UNKNOWN, Duration.ZERO);
        expect(!value.waitUntilPast(0, Duration.ofDays(200_000)), "a wait with no end");
        expect(value.monotonicNanos() == Long.MAX_VALUE, "the end of the range");
        run("real");
        try {
            long taiAhead = FastClock.taiOrderedNanos() - FastClock.realtimeNanos();
            long asleep = FastClock.boottimeNanos() - System.nanoTime();
            expect(Math.abs(taiAhead) < 60e9 && asleep > -60e9 && asleep < 1e17, "TAI or boottime");
        } catch (UnsupportedOperationException refusal) {
            System.out.println(refusal.getMessage());
        }
    }
}

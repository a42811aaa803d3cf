import fastclock.FastClock;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/** Durations of work that waits for memory, which a plain read would miss. */
public final class DurationCheck {
    private static final int TRIALS = 100_001;
    /** Far more than a CPU's caches hold. */
    private static final int[] NODES = new int[1 << 25];
    private static int place;

    private DurationCheck() {
    }

    /** Each load's address depends on the load before. */
    private static void follow(int count) {
        int next = place;
        for (int i = 0; i < count; i++) {
            next = next * 1664525 + NODES[next] & NODES.length - 1;
        }
        place = next;
    }

    private static long byJvm(int count) {
        long start = System.nanoTime();
        follow(count);
        return System.nanoTime() - start;
    }

    private static long byMonotonic(int count) {
        long start = FastClock.monotonicNanos();
        follow(count);
        return FastClock.monotonicNanos() - start;
    }

    private static long byBoottime(int count) {
        long start = FastClock.boottimeNanos();
        follow(count);
        return FastClock.boottimeNanos() - start;
    }

    private static long median(long[] values) {
        Arrays.sort(values);
        return values[TRIALS / 2];
    }

    private static void check(String name, IntToLongFunction timer) {
        long[] standard = new long[TRIALS];
        long[] ours = new long[TRIALS];
        long[] next = new long[TRIALS];
        for (int trial = 0; trial < TRIALS; trial++) {
            standard[trial] = byJvm(8);
            ours[trial] = timer.applyAsLong(8);
            next[trial] = timer.applyAsLong(0);
        }
        long work = median(standard);
        if (median(ours) < work / 2 || median(ours) > work * 2 || median(next) > work / 2) {
            System.out.println(name + ": " + median(ours) + ", " + median(next) + " for " + work);
        }
    }

    public static void main(String[] arguments) {
        Arrays.fill(NODES, 1);
        check("monotonic", DurationCheck::byMonotonic);
        check("boottime", DurationCheck::byBoottime);
    }
}

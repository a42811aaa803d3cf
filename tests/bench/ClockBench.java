package bench;

import fastclock.FastClock;
import fastclock.Rfc3339;
import java.time.Clock;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** FastClock beside the JVM's clocks, on one thread and on every core. */
public class ClockBench {
    private static final Clock ORDERED = FastClock.orderedClock();

    @Benchmark
    public long fastClockRealtime() {
        return FastClock.realtimeNanos();
    }

    @Benchmark
    public long fastClockMonotonic() {
        return FastClock.monotonicPlainNanos();
    }

    @Benchmark
    public long fastClockOrdered() {
        return FastClock.monotonicOrderedNanos();
    }

    @Benchmark
    public long fastClockRealtimeOrdered() {
        return FastClock.realtimeOrderedNanos();
    }

    @Benchmark
    public Instant fastClockOrderedInstant() {
        return ORDERED.instant();
    }

    @Benchmark
    public String fastClockText() {
        return Rfc3339.UTC.format(FastClock.realtimeNanos());
    }

    /** Each thread's own place for text. */
    @State(Scope.Thread)
    public static class Line {
        final StringBuilder builder = new StringBuilder(64);
        final byte[] bytes = new byte[64];
        private int fraction;

        /** The threads stay in one second, as those of a logger do. */
        long next() {
            fraction = (fraction + 1237) & 0x1fffffff;
            return 1_798_761_600_000_000_000L + fraction;
        }
    }

    @Benchmark
    public StringBuilder appendTo(Line line) {
        line.builder.setLength(0);
        return Rfc3339.UTC.appendTo(line.builder, line.next());
    }

    @Benchmark
    public int write(Line line) {
        return Rfc3339.UTC.write(line.next(), line.bytes, 0);
    }

    @Benchmark
    public String isoInstant() {
        return DateTimeFormatter.ISO_INSTANT.format(Instant.now());
    }

    @Benchmark
    public long fastClockCoarse() {
        return FastClock.realtimeCoarseNanos();
    }

    @Benchmark
    public long systemCurrentTimeMillis() {
        return System.currentTimeMillis();
    }

    @Benchmark
    public long systemNanoTime() {
        return System.nanoTime();
    }

    @Benchmark
    public Instant instantNow() {
        return Instant.now();
    }

    private static Map<String, Double> measure(int threads) throws RunnerException {
        Map<String, Double> nanos = new TreeMap<>();
        TimeValue slice = TimeValue.milliseconds(100);
        for (RunResult result : new Runner(new OptionsBuilder()
                .mode(Mode.AverageTime).timeUnit(TimeUnit.NANOSECONDS).threads(threads).forks(3)
                .warmupIterations(4).warmupTime(slice).measurementIterations(6)
                .measurementTime(slice).shouldFailOnError(true).verbosity(VerboseMode.SILENT)
                .build()).run()) {
            nanos.put(result.getPrimaryResult().getLabel(),
                result.getPrimaryResult().getStatistics().getPercentile(50));
        }
        return nanos;
    }

    private static void show(String what, double value, String unit, double atMost) {
        System.out.printf("  %-58s %9.3f %-3s target %-5s %s%n", what, value, unit, atMost,
            value <= atMost ? "met" : "MISSED");
    }

    private static double slowerFineClock(Map<String, Double> nanos) {
        return Math.max(nanos.get("fastClockMonotonic"), nanos.get("fastClockRealtime"))
            / nanos.get("systemNanoTime");
    }

    public static void main(String[] arguments) throws RunnerException, InterruptedException {
        if ("/nonexistent".equals(System.getenv("FASTCLOCK_SEGMENT"))) {
            Map<String, Double> nanos = measure(1);
            show("monotonicPlainNanos / System.nanoTime",
                nanos.get("fastClockMonotonic") / nanos.get("systemNanoTime"), "x", 1.25);
            show("realtimeNanos / Instant.now",
                nanos.get("fastClockRealtime") / nanos.get("instantNow"), "x", 1.25);
            return;
        }
        for (int threads : new int[] {1, Runtime.getRuntime().availableProcessors()}) {
            Map<String, Double> nanos = measure(threads);
            for (int tries = 0; !FastClock.isFast(); tries++) {
                if (tries == 1000) {
                    throw new IllegalStateException("not on the fast path");
                }
                Thread.sleep(1);
            }
            System.out.printf("%nJava %s, threads: %d%n", Runtime.version(), threads);
            nanos.forEach((name, ns) -> System.out.printf("  %-58s %9.3f ns%n", name, ns));
            show("the slower fine clock / System.nanoTime", slowerFineClock(nanos), "x", 0.7);
            show("realtimeOrderedNanos / Instant.now",
                nanos.get("fastClockRealtimeOrdered") / nanos.get("instantNow"), "x", 0.75);
            show("a read and its text, as a String / Instant.now with ISO_INSTANT",
                nanos.get("fastClockText") / nanos.get("isoInstant"), "x", 0.3);
            show("appendTo / write", nanos.get("appendTo") / nanos.get("write"), "x", 2);
            show("coarse", nanos.get("fastClockCoarse"), "ns", 2);
        }
    }
}

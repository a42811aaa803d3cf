import fastclock.TestClock;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Scanner;
import java.util.function.LongSupplier;
import org.agrona.concurrent.EpochNanoClock;
import org.agrona.concurrent.SystemEpochNanoClock;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.Logger;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;

/** Each recipe beside the standard way. tests/bench/programs/recipes.py says how it is run. */
public final class Recipes {
    private static final int BATCH = 30_000;
    private static TestClock shown;
    private static long kept;

    private Recipes() {
    }

    private static LongSupplier log4j(String name, boolean isOurs) {
        if (isOurs) {
            System.setProperty("log4j2.clock", "fastclock.log4j.Clock");
        }
        String date = "log4j".equals(name) ? "%d" : "%d{yyyy-MM-dd'T'HH:mm:ss.nnnnnnnnn}{UTC}Z";
        var config = ConfigurationBuilderFactory.newConfigurationBuilder();
        config.add(config.newAppender("out", "File")
            .addAttribute("fileName", shown == null ? "/dev/null" : "/dev/stdout")
            .addAttribute("immediateFlush", shown != null)
            .add(config.newLayout("PatternLayout").addAttribute("pattern", date + " %p %m%n")));
        config.add(config.newRootLogger(Level.INFO).add(config.newAppenderRef("out")));
        Logger logger = Configurator.initialize(config.build()).getLogger("orders");
        return () -> {
            logger.info("order sent");
            return 0;
        };
    }

    private static LongSupplier micrometer(boolean isOurs) {
        Clock clock = isOurs ? Clocks.MICROMETER : Clock.SYSTEM;
        MeterRegistry registry = new SimpleMeterRegistry(SimpleConfig.DEFAULT, clock);
        Timer timer = registry.timer("work");
        return () -> {
            Timer.Sample sample = Timer.start(registry);
            if (shown != null) {
                shown.advance(Duration.ofNanos(250));
            }
            return sample.stop(timer);
        };
    }

    private static LongSupplier agrona(boolean isOurs) {
        EpochNanoClock clock = isOurs ? Clocks.AGRONA : new SystemEpochNanoClock();
        return clock::nanoTime;
    }

    public static void main(String[] arguments) {
        boolean isOurs = !"standard".equals(arguments[1]);
        if ("show".equals(arguments[1])) {
            shown = TestClock.start(Instant.ofEpochSecond(1_798_761_600, 123_456_789));
        }
        LongSupplier work = switch (arguments[0]) {
            case "micrometer" -> micrometer(isOurs);
            case "agrona" -> agrona(isOurs);
            default -> log4j(arguments[0], isOurs);
        };
        if (shown != null) {
            System.out.println(work.getAsLong());
            return;
        }
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); input.nextLine()) {
            long start = System.nanoTime();
            for (int i = 0; i < BATCH; i++) {
                kept += work.getAsLong();
            }
            System.out.println((double) (System.nanoTime() - start) / BATCH);
        }
    }
}

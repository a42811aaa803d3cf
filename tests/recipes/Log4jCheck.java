import fastclock.TestClock;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Layout;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.AsyncAppender;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.AppenderRef;
import org.apache.logging.log4j.core.config.Configuration;
import org.apache.logging.log4j.core.config.NullConfiguration;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.apache.logging.log4j.core.time.MutableInstant;
import org.apache.logging.log4j.core.time.PreciseClock;
import org.apache.logging.log4j.layout.template.json.JsonTemplateLayout;

/**
 * Prints the same events in many layouts, on a driven clock. Runs with the adapter's clock and
 * with this one must print the same bytes.
 */
public final class Log4jCheck implements PreciseClock {
    private static Instant now = Instant.EPOCH;

    @Override
    public long currentTimeMillis() {
        return now.toEpochMilli();
    }

    @Override
    public void init(MutableInstant time) {
        time.initFromEpochSecond(now.getEpochSecond(), now.getNano());
    }

    private static void printEvents(Layout<String> layout, boolean isQueued) {
        StringWriter out = new StringWriter();
        LoggerContext context = new LoggerContext("check");
        Configuration config = new NullConfiguration();
        context.start(config);
        config.getAppenders().keySet().forEach(config.getRootLogger()::removeAppender);
        var writer = WriterAppender.newBuilder().setName("out").setTarget(out).setLayout(layout)
            .build();
        config.addAppender(writer);
        var queue = AsyncAppender.newBuilder().setName("queue").setConfiguration(config)
            .setAppenderRefs(new AppenderRef[] {AppenderRef.createAppenderRef("out", null, null)})
            .build();
        writer.start();
        queue.start();
        config.getRootLogger().setLevel(Level.INFO);
        config.getRootLogger().addAppender(isQueued ? queue : writer, null, null);
        context.updateLoggers();

        Random random = new Random(1);
        // Summer time ends in Europe; a day begins there; and the time is before 1970.
        for (long second : new long[] {1_824_944_400 - 5, 1_798_758_000 - 5, -20}) {
            now = Instant.ofEpochSecond(second);
            try (TestClock clock = TestClock.start(now)) {
                for (int i = 0; i < 150; i++) {
                    context.getLogger("orders").info("sent");
                    Duration step = Duration.ofNanos(random.nextInt(400_000_000) >> i % 3 * 9);
                    now = now.plus(step);
                    clock.advance(step);
                }
            }
        }
        queue.stop();
        System.out.print(out);
    }

    private static Layout<String> json(String template) {
        return JsonTemplateLayout.newBuilder().setConfiguration(new NullConfiguration())
            .setEventTemplate(template).build();
    }

    public static void main(String[] arguments) {
        List<String> dates = List.of("ISO8601", "ISO8601_OFFSET_DATE_TIME_HHCMM", "DEFAULT_MICROS",
            "ISO8601_PERIOD_MICROS", "DEFAULT_NANOS", "UNIX", "UNIX_MILLIS", "DATE");
        List<String> formats = List.of("yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "yyyy-MM-dd'T'HH:mm:ssZ",
            "EEEE d MMMM HH:mm:ss.S", "ss.SS", "SSS ss SSS", "HH:mm:ss.nnnnnnnnn");
        for (boolean isQueued : new boolean[] {false, true}) {
            StringBuilder pattern = new StringBuilder("%d %-30d{ISO8601}{Asia/Tokyo}");
            dates.forEach(date -> pattern.append(" %d{" + date + "}"));
            formats.forEach(format -> pattern.append(" %d{" + format + "}{Europe/Berlin}{de}"));
            printEvents(PatternLayout.newBuilder()
                .withPattern(pattern.toString() + " %m%n").build(),
                isQueued);

            printEvents(json(null), isQueued);
            for (String format : formats) {
                printEvents(json("""
                    {"when": [{"$resolver": "timestamp", "pattern": {"format": "%s"}}, null],
                     "unix": {"$resolver": "timestamp", "epoch": {"unit": "secs"}}}
                    """.formatted(format)), isQueued);
            }
        }
    }
}

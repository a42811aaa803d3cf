package fastclock.log4j;

import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.config.plugins.Plugin;
import org.apache.logging.log4j.core.pattern.ConverterKeys;
import org.apache.logging.log4j.core.pattern.DatePatternConverter;
import org.apache.logging.log4j.core.pattern.LogEventPatternConverter;
import org.apache.logging.log4j.core.pattern.PatternConverter;

/** {@code %fastdate} takes the options of {@code %d}, and writes the same text. */
@Plugin(name = "FastclockDateConverter", category = PatternConverter.CATEGORY)
@ConverterKeys("fastdate")
public final class DateConverter extends LogEventPatternConverter {
    private final DatePatternConverter stock;
    private final SecondCache cache = new SecondCache(this::stockText);

    private DateConverter(String[] options) {
        super("Date", "date");
        stock = DatePatternConverter.newInstance(options);
    }

    /** Log4j calls this for each use in a pattern. */
    public static DateConverter newInstance(String[] options) {
        return new DateConverter(options);
    }

    @Override
    public void format(LogEvent event, StringBuilder out) {
        if (!cache.append(event.getInstant(), out)) {
            stock.format(event, out);
        }
    }

    private String stockText(LogEvent event) {
        StringBuilder text = new StringBuilder();
        stock.format(event, text);
        return text.toString();
    }
}

package fastclock.log4j;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.config.plugins.Plugin;
import org.apache.logging.log4j.core.config.plugins.PluginFactory;
import org.apache.logging.log4j.layout.template.json.resolver.EventResolverContext;
import org.apache.logging.log4j.layout.template.json.resolver.EventResolverFactory;
import org.apache.logging.log4j.layout.template.json.resolver.EventResolverInterceptor;
import org.apache.logging.log4j.layout.template.json.resolver.TemplateResolver;
import org.apache.logging.log4j.layout.template.json.resolver.TemplateResolverConfig;
import org.apache.logging.log4j.layout.template.json.resolver.TemplateResolverFactory;
import org.apache.logging.log4j.layout.template.json.resolver.TemplateResolverInterceptor;
import org.apache.logging.log4j.layout.template.json.resolver.TimestampResolverFactory;
import org.apache.logging.log4j.layout.template.json.util.JsonWriter;

/**
 * Puts a {@link SecondCache} before each timestamp that JsonTemplateLayout writes as text. It needs
 * no setting, since the templates that most users have are inside Log4j's own jar.
 */
@Plugin(name = "FastclockJsonTimestamps", category = TemplateResolverInterceptor.CATEGORY)
public final class JsonTimestamps implements EventResolverInterceptor {
    private static final String RESOLVER = "fastclockTimestamp";

    private JsonTimestamps() {
    }

    /** For Log4j. */
    @PluginFactory
    public static JsonTimestamps getInstance() {
        return new JsonTimestamps();
    }

    @Override
    public Object processTemplateBeforeResolverInjection(EventResolverContext context,
            Object node) {
        if (node instanceof List<?> list) {
            return list.stream().map(item -> processTemplateBeforeResolverInjection(context, item))
                .toList();
        }
        if (!(node instanceof Map<?, ?> map)) {
            return node;
        }
        Map<Object, Object> copy = new LinkedHashMap<>(map);
        if (!map.containsKey("$resolver")) {
            copy.replaceAll((key, value) -> processTemplateBeforeResolverInjection(context, value));
        } else if (!map.containsKey("epoch")) {
            copy.replace("$resolver", "timestamp", RESOLVER);
        }
        return copy;
    }

    /** Makes the resolver that takes the place of {@code timestamp}. */
    @Plugin(name = "FastclockTimestampFactory", category = TemplateResolverFactory.CATEGORY)
    public static final class Factory implements EventResolverFactory {
        private Factory() {
        }

        /** For Log4j. */
        @PluginFactory
        public static Factory getInstance() {
            return new Factory();
        }

        @Override
        public String getName() {
            return RESOLVER;
        }

        @Override
        public TemplateResolver<LogEvent> create(EventResolverContext context,
                TemplateResolverConfig config) {
            TemplateResolver<LogEvent> stock =
                TimestampResolverFactory.getInstance().create(context, config);
            JsonWriter probe = context.getJsonWriter().clone();
            SecondCache cache = new SecondCache(event -> {
                synchronized (probe) {
                    return probe.use(() -> stock.resolve(event, probe));
                }
            });
            return (event, out) -> {
                if (!cache.append(event.getInstant(), out.getStringBuilder())) {
                    stock.resolve(event, out);
                }
            };
        }
    }
}

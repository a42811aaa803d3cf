import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** TwoLoaders JAR: loads it twice, as an application server would, and prints each status. */
public final class TwoLoaders {
    private TwoLoaders() {
    }

    public static void main(String[] arguments) throws Exception {
        URL[] jar = {Path.of(arguments[0]).toUri().toURL()};
        for (int copy = 0; copy < 2; copy++) {
            Class<?> clock = new URLClassLoader(jar, null).loadClass("fastclock.FastClock");
            Object status = clock.getMethod("status").invoke(null);
            System.out.print(status.getClass().getMethod("reason").invoke(status) + " ");
        }
    }
}

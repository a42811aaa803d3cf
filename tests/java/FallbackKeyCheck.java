import fastclock.FastClock;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;

/** Fails unless Java works out the very key that the C library has just cached. */
public final class FallbackKeyCheck {
    private FallbackKeyCheck() {
    }

    private static <T extends AccessibleObject> T opened(T member) {
        member.setAccessible(true);
        return member;
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        Method key = opened(FastClock.class.getDeclaredMethod("fallbackKey", long.class));
        Method load =
            opened(Class.forName("fastclock.Memory").getDeclaredMethod("load", long.class));
        Method nativeRead = opened(FastClock.class.getDeclaredMethod("monotonic"));
        Object address = opened(FastClock.class.getDeclaredField("CACHED_KEY")).get(null);

        for (long end = System.nanoTime() + 400_000_000L; System.nanoTime() < end;) {
            Object nanos = nativeRead.invoke(null);
            if (!key.invoke(null, nanos).equals(load.invoke(null, address))) {
                throw new AssertionError("the keys differ");
            }
        }
    }
}

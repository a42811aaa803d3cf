package fastclock;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;

/**
 * Loads from an address, through {@code sun.misc.Unsafe}: a direct buffer's checks cost more than
 * the rest of a coarse read. It is found by name, so that a JVM without it only loses speed.
 */
final class Memory {
    /** From this release on, the JVM prints a warning when Unsafe is used. */
    private static final int FIRST_RELEASE_THAT_WARNS = 24;

    private static final MethodHandle LOAD = find();

    private Memory() {
    }

    static boolean isReadable() {
        return LOAD != null;
    }

    static long load(long address) {
        try {
            return (long) LOAD.invokeExact((Object) null, address);
        } catch (Error | RuntimeException unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static MethodHandle find() {
        if (Runtime.version().feature() >= FIRST_RELEASE_THAT_WARNS) {
            return null;
        }
        try {
            Class<?> unsafe = Class.forName("sun.misc.Unsafe");
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            MethodType type = MethodType.methodType(long.class, Object.class, long.class);
            return MethodHandles.publicLookup().findVirtual(unsafe, "getLongVolatile", type)
                .bindTo(instance.get(null));
        } catch (ReflectiveOperationException | RuntimeException missing) {
            return null;
        }
    }
}

package fastclock;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Finds the native library: by a property, on {@code java.library.path}, or in the jar. */
final class NativeLibrary {
    /** Joined at run time, since shading rewrites any constant that looks like our package. */
    static final String NAME = "fast".concat("clock");

    private static final String FILE = "libfastclock-jni.so";

    private NativeLibrary() {
    }

    /**
     * Returns null once it is loaded, or else why it is not.
     *
     * @param load loads a path, or with null the library by name, and throws if that is not ours
     */
    static String find(Consumer<String> load) {
        List<String> failures = new ArrayList<>();
        try {
            String named = System.getProperty(NAME + ".library");
            if (named != null && tryLoad(load, named, failures)) {
                return null;
            }
            // That it is not installed is the usual case, and no news.
            if (tryLoad(load, null, new ArrayList<>()) || tryBundled(load, failures)) {
                return null;
            }
        } catch (SecurityException | IllegalCallerException forbidden) {
            failures.add(forbidden.getMessage() + "; see --enable-native-access");
        }
        return String.join("; ", failures);
    }

    private static boolean tryLoad(Consumer<String> load, String path, List<String> failures) {
        try {
            load.accept(path);
            return true;
        } catch (UnsatisfiedLinkError failure) {
            failures.add(failure.getMessage());
            return false;
        }
    }

    /** Any of these folders may be missing, read-only or mounted noexec. */
    private static boolean tryBundled(Consumer<String> load, List<String> failures) {
        String system = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
        // Relative to this class, so that it moves with the package when that is shaded.
        String resource = "native/" + system + "/" + FILE;
        String chosen = System.getProperty(NAME + ".tmpdir");
        String[] folders = chosen != null ? new String[] {chosen} : new String[] {
            System.getProperty("java.io.tmpdir"), System.getenv("XDG_RUNTIME_DIR"), "/var/tmp",
            "/dev/shm", System.getProperty("user.home"),
        };

        if (NativeLibrary.class.getResource(resource) == null) {
            failures.add("the jar has no native library for " + system);
            return false;
        }
        for (String folder : folders) {
            try {
                if (folder != null && tryCopy(load, resource, Path.of(folder), failures)) {
                    return true;
                }
            } catch (IOException | InvalidPathException failure) {
                failures.add("cannot write in " + folder + ": " + failure);
            }
        }
        failures.add("name a folder that allows execution in the property " + NAME + ".tmpdir");
        return false;
    }

    /**
     * The copy is in a new folder that only this user can enter, so nobody can swap it. Each class
     * loader gets its own, as the JVM demands, and it is deleted as soon as it is mapped.
     */
    private static boolean tryCopy(Consumer<String> load, String resource, Path parent,
            List<String> failures) throws IOException {
        Path folder = Files.createTempDirectory(parent, NAME).toAbsolutePath();
        Path copy = folder.resolve(FILE);
        try (InputStream bytes = NativeLibrary.class.getResourceAsStream(resource)) {
            Files.copy(bytes, copy);
            return tryLoad(load, copy.toString(), failures);
        } finally {
            copy.toFile().delete();
            folder.toFile().delete();
        }
    }
}

#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

JAR=$BATS_FILE_TMPDIR/fastclock.jar
CLASSES=$JAR:$BATS_FILE_TMPDIR
LIBRARY=$BUILD/bindings/java/libfastclock-jni.so

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$SOURCE/scripts/bindings.sh" "$PACKAGES" java
    cp "$PACKAGES"/fastclock-[0-9]*[0-9].jar "$JAR"
    cp "$JAR" bare.jar
    zip --quiet --delete bare.jar 'fastclock/native/*'
    example Hello.java docs/java.md
    javac -Xlint:all -Werror -cp "$JAR" -d . Hello.java "$SOURCE"/tests/java/*.java
}

# stays_right JAVA [OPTION]...
stays_right() {
    open_readers "$@" -Xcheck:jni -cp "$CLASSES" FastClockCheck
    readers_are slow
    for _ in 1 2; do
        start_daemon --coarse-interval 1ms
        eventually readers_are fast
        kill_daemon
        eventually readers_are slow
    done
    close_readers
}

json_is_dumped() {
    "$CTL" dump --json | json_is "$1"
}

need_jdk_25() {
    JAVA_25=$(compgen -G '/usr/lib/jvm/*-25-*/bin/java' | head -n 1)
    [[ $JAVA_25 ]] || skip 'JDK 25 is not installed'
}

@test "the jar alone is fast, and leaves nothing in the temporary folder" {
    mkdir temporary
    is_fast_only_with_a_daemon java -Djava.io.tmpdir=temporary -cp "$CLASSES" Hello
    rmdir temporary
}

@test "the jar's key for the kernel's time is the C library's, with no segment and with a dead daemon's" {
    java -cp "$CLASSES" FallbackKeyCheck
    start_daemon
    eventually json_is_dumped '.timeline.floor_ns > 0 and all(.slots[]; .state == "published")'
    stop_daemon
    eventually status_is '.reason == "daemon_silent"'
    sleep 0.1 # the slots run out
    java -cp "$CLASSES" FallbackKeyCheck
}

@test "every clock stays right as a ticking daemon comes, dies and returns" {
    stays_right java
}

@test "a program that reads only the tick still renews its lease" {
    start_daemon --coarse-interval 1ms
    [[ $(java -cp "$CLASSES" LeaseCheck) == renewed ]]
}

@test "every clock stays right on JDK 25 too" {
    need_jdk_25
    stays_right "$JAVA_25" --enable-native-access=ALL-UNNAMED
}

@test "the jar is a named module, which JDK 25 runs without a warning once it is given native access" {
    start_daemon
    as_module=(--module-path "$JAR" --add-modules fastclock -cp "$BATS_FILE_TMPDIR" Hello)
    eventually says fast java "${as_module[@]}"
    need_jdk_25
    run -0 "$JAVA_25" --enable-native-access=fastclock "${as_module[@]}"
    lacks WARNING <<<"$output"
    [[ $("$JAVA_25" --illegal-native-access=deny "${as_module[@]}") == no_native_library*enable-native-access* ]]
}

@test "with no native library it uses the JVM's clocks, and says why" {
    start_daemon
    [[ $(java -cp "$BATS_FILE_TMPDIR/bare.jar:$BATS_FILE_TMPDIR" Hello) == no_native_library*'jar has no native'* ]]
    open_readers java -cp "$BATS_FILE_TMPDIR/bare.jar:$BATS_FILE_TMPDIR" FastClockCheck
    readers_are slow
    close_readers
}

@test "the library is still found by its property and on java.library.path" {
    start_daemon
    for option in "-Dfastclock.library=$LIBRARY" "-Djava.library.path=${LIBRARY%/*}"; do
        eventually says fast java "$option" -cp "$BATS_FILE_TMPDIR/bare.jar:$BATS_FILE_TMPDIR" Hello
    done
}

@test "a noexec temporary folder is passed over; if it is the only one, that is the reason" {
    need_namespaces
    start_daemon
    mkdir noexec
    on_noexec=(unshare --map-root-user --mount sh -c 'mount -t tmpfs -o noexec none noexec && exec java "$@"' -)
    eventually says fast "${on_noexec[@]}" -Djava.io.tmpdir=noexec -cp "$CLASSES" Hello
    [[ $("${on_noexec[@]}" -Dfastclock.tmpdir=noexec -cp "$CLASSES" Hello) == no_native_library*'allows execution'* ]]
}

@test "true time holds the stated bound, or is unknown" {
    says 'UNKNOWN false true' java -cp "$CLASSES" TrueTimeCheck
    start_synchronized_daemon
    eventually status_is '.utc.state == "synchronized"'
    says 'SYNCHRONIZED true true' java -Xcheck:jni -cp "$CLASSES" TrueTimeCheck
    says 'UNKNOWN false true' java -cp "$BATS_FILE_TMPDIR/bare.jar:$BATS_FILE_TMPDIR" TrueTimeCheck
}

@test "the mock clock works with a daemon, and with no native library" {
    start_daemon --coarse-interval 1ms
    rules=$SOURCE/tests/bindings/test_clock.txt
    is_silent java -cp "$CLASSES" TestClockCheck "$rules"
    [[ $(java -cp "$BATS_FILE_TMPDIR/bare.jar:$BATS_FILE_TMPDIR" TestClockCheck "$rules") == 'TAI and boottime need'* ]]
}

@test "the page's tests pass 100 times in parallel, beside tests that time real work" {
    example LeaseTest.java docs/java.md
    checkstyle -c "$SOURCE/tests/java/checkstyle.xml" LeaseTest.java
    sed -i 's/@Test/@org.junit.jupiter.api.RepeatedTest(100)/; $d' LeaseTest.java
    cat >>LeaseTest.java <<'END'
    @org.junit.jupiter.api.RepeatedTest(100)
    void realWorkTakesRealTime() throws InterruptedException {
        long start = fastclock.FastClock.monotonicNanos();
        Thread.sleep(2);
        long took = fastclock.FastClock.monotonicNanos() - start;
        assertTrue(took > 1e6 && took < 25e9);
    }
}
END
    javac -proc:none -cp "$JAR:$SOURCE/build-dev/jars/*" LeaseTest.java
    start_daemon
    java -jar "$SOURCE"/build-dev/jars/junit-platform-console-standalone-*.jar execute -cp "$JAR:." -c LeaseTest --details summary \
        --config=junit.jupiter.execution.parallel.{enabled=true,mode.default=concurrent,config.dynamic.factor=4} >said
    grep ' 300 tests successful' said
}

@test "the jar's text is java.time's" {
    java -cp "$CLASSES" Rfc3339Check
}

@test "two class loaders are both fast" {
    start_daemon
    eventually says 'fast fast' java -cp "$BATS_FILE_TMPDIR" TwoLoaders "$JAR"
}

@test "the jar's libraries are for both architectures, and load under old glibc and musl" {
    unzip -q "$JAR" 'fastclock/native/*'
    readelf --file-header fastclock/native/Linux-aarch64/*.so | grep AArch64
    readelf --file-header fastclock/native/Linux-amd64/*.so | grep X86-64
    [[ $(readelf --version-info fastclock/native/*/*.so | grep -oE 'GLIBC_[0-9.]+' | sort -V | tail -n 1) == GLIBC_2.17 ]]
    echo '#include <dlfcn.h>
        int main(int argc, char **argv) { return !dlopen(argv[1], RTLD_NOW); }' | musl-gcc -xc - -o load
    ./load "fastclock/native/Linux-$(dpkg --print-architecture | sed s/arm64/aarch64/)/libfastclock-jni.so"
}

@test "Maven installs it from a git URL, and it is fast in a shaded application" {
    make_upstream "$UPSTREAM"
    git clone --quiet "file://$UPSTREAM" clone
    # A version of its own, so that the user's repository keeps any that they have installed.
    sed -i '0,/<version>[^<]*/s//<version>0-test/' clone/bindings/java/pom.xml
    mvn --batch-mode --quiet --file clone/bindings/java install
    mkdir -p src/main/java
    cp "$BATS_FILE_TMPDIR/Hello.java" src/main/java
    cp "$SOURCE/tests/java/shaded-pom.xml" pom.xml
    mvn --batch-mode --quiet -Dfastclock.version=0-test package
    unzip -l target/hello-1.jar | grep example/vendor/time/FastClock.class
    is_fast_only_with_a_daemon java -cp target/hello-1.jar Hello
}

@test "the Log4j adapter's jar has only its clock, and a module's name" {
    [[ $(unzip -Z1 "$PACKAGES"/fastclock-log4j-*[0-9].jar | grep -v '/$\|^META-INF/\(maven\|MANIFEST\)') == fastclock/log4j/Clock.class ]]
    jar --describe-module --file "$PACKAGES"/fastclock-log4j-*[0-9].jar | grep '^fastclock.log4j@'
}

@test "both jars come with their sources and their javadoc" {
    for name in fastclock:FastClock fastclock-log4j:Clock; do
        unzip -Z1 "$PACKAGES/${name%:*}"-[0-9]*-sources.jar | grep "/${name#*:}.java"
        unzip -Z1 "$PACKAGES/${name%:*}"-[0-9]*-javadoc.jar | grep "/${name#*:}.html"
    done
}

@test "the OpenTelemetry example" {
    example Tracing.java docs/java.md
    checkstyle -c "$SOURCE/tests/java/checkstyle.xml" Tracing.java "$BATS_FILE_TMPDIR/Hello.java"
    javac -proc:none -Xlint:all,-classfile -Werror -cp "$JAR:$SOURCE/build-dev/jars/*" Tracing.java
    tells_the_time java -cp ".:$JAR:$SOURCE/build-dev/jars/*" Tracing
}

@test "every default duration sees cache misses, and does not charge the next" {
    start_daemon
    is_silent java -cp "$CLASSES" DurationCheck
}

@test "embed() makes reads fast with no daemon" {
    need_counter_clocksource
    echo 'import fastclock.FastClock;
        class Embedded { public static void main(String[] arguments) throws Exception {
            System.out.println(FastClock.embed());
            int waits = 0;
            for (; waits < 1000 && !FastClock.isFast(); waits++) Thread.sleep(10);
            System.out.println(waits < 1000); } }' >Embedded.java
    javac -cp "$JAR" Embedded.java
    [[ $(java -cp "$JAR:." Embedded) == $'fast\ntrue' ]]
}

@test "after attachWithoutRetry, the jar opens nothing" {
    echo 'import fastclock.FastClock;
        class Sealed { public static void main(String[] arguments) throws Exception {
            System.out.println((arguments.length > 0 ? FastClock.attachWithoutRetry() : FastClock.attach()).reason());
            for (int i = 0; i < 60; i++) { FastClock.realtimeNanos(); Thread.sleep(10); } } }' >Sealed.java
    javac -cp "$JAR" Sealed.java
    obeys_no_retry java -cp "$JAR:." Sealed
}

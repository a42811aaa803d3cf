/** The host's shared fastclock. Run with {@code --enable-native-access=fastclock}. */
module fastclock {
    requires jdk.unsupported;

    exports fastclock;
}

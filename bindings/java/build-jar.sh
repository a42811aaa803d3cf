#!/bin/sh
# build-jar.sh JDK JAR: what the POM builds, with the JDK alone. Packages are built with no network.
set -eu
here=$(dirname "$0")
classes=$2.classes

rm -rf "$classes"
"$1/bin/javac" --release 17 -d "$classes" "$here"/src/main/java/*.java "$here"/src/main/java/fastclock/*.java
"$here/build-native.sh" "$1" "$classes"
"$1/bin/jar" --create --file "$2" -C "$classes" .

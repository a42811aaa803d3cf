#!/usr/bin/env bash
# package.sh [FOLDER [VERSION SUFFIX]]: builds the Debian packages from a copy of the source.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/packages.sh install package
folder=${1:-$WORK/package}
rm -rf "$folder/source" "$folder"/*fastclock*_*
mkdir -p "$folder/source"
tar -c --exclude=./.git --exclude='./build*' . | tar -x -C "$folder/source"
cd "$folder/source"
sed -i "1s/)/${2:-})/" debian/changelog
quietly dpkg-buildpackage --no-sign
ls "$folder"/*.deb

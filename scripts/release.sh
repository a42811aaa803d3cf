#!/usr/bin/env bash
# release.sh build|debs: builds the last release from git, once, in build-dev/release/, for the tests that
# cross it with this tree.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

commit=db2f232
folder=$WORK/release

if [[ ! -d $folder/source ]]; then
    git cat-file -e "$commit" || die "release $commit is not in this clone; run git fetch --unshallow"
    mkdir -p "$folder/unpacking"
    git archive "$commit" | tar -x --no-same-owner -C "$folder/unpacking"
    mv "$folder/unpacking" "$folder/source"
fi
case $1 in
build)
    [[ -f $folder/build/build.ninja ]] || quietly meson setup "$folder/build" "$folder/source" -Djava=disabled -Dman=disabled
    quietly ninja -C "$folder/build"
    ;;
debs) compgen -G "$folder/*.deb" >/dev/null || (cd "$folder/source" && quietly dpkg-buildpackage --no-sign) ;;
*) die "cannot build the release's $1" ;;
esac

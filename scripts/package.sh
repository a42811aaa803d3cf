#!/usr/bin/env bash
# package.sh [FOLDER [FORMAT]...]: builds packages from a copy of the source. Formats: deb, rpm, image,
# and bindings, which is each language's own.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

build_deb() {
    (cd "$folder/$name" && quietly dpkg-buildpackage --no-sign)
}

# Debian's rpm has no record of what is installed, so it cannot check the build's needs.
build_rpm() {
    quietly rpmbuild -ba --nodeps --define "_topdir $folder/rpmbuild" --define "_dbpath $folder/rpmbuild/db" \
        --define "_sourcedir $folder" --define "_rpmdir $folder" --define "_srcrpmdir $folder" \
        --define '_build_id_links none' \
        --define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' rpm/fastclock.spec
}

build_image() {
    (cd "$folder/$name" && quietly meson setup build-image -Djava=disabled -Dman=disabled -Db_pie=true &&
        quietly ninja -C build-image daemon/fastclockd ctl/fastclockctl)
    containers/image.sh "$folder/$name/build-image" "${name#*-}" "$folder/$name.oci.tar"
}

build_bindings() {
    scripts/bindings.sh "$folder"
}

scripts/packages.sh install package
folder=$(realpath --canonicalize-missing "${1:-$WORK/package}")
formats=("${@:2}")
((${#formats[@]} > 0)) || formats=(deb rpm image bindings)
name=fastclock-$(dpkg-parsechangelog --show-field Version)

mkdir -p "$folder"
rm -rf "$folder"/*fastclock[-_]* "$folder/rpmbuild" "$folder/made"
checksum=$(source_checksum)
copy_source "$folder/$name"
tar -czf "$folder/$name.tar.gz" -C "$folder" "$name"
for format in "${formats[@]}"; do
    declare -F "build_$format" >/dev/null || die "no package format is called $format"
    "build_$format"
done
# So that the guests can tell whether these are up to date.
echo "$checksum ${formats[*]}" >"$folder/made"
find "$folder" -maxdepth 1 -regextype egrep -regex '.*(\.(deb|rpm|oci.tar|crate|whl|jar)|/go)' | sort

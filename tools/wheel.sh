#!/usr/bin/env bash
# wheel.sh FOLDER [MESON OPTION...]: writes a manylinux wheel to FOLDER. ./dev sets it up and calls it.
set -euo pipefail

folder=$1
shift
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# The libraries that a file loads, less the C library's own and zlib, which manylinux counts on.
libraries_of() {
  ldd "$1" | sed -En '/lib[cmz]\.so/!s/.* => (.*) \(0x.*/\1/p'
}

# add_licence LIBRARY FOLDER: Debian's notice, the licences that it cites, and where the source is.
add_licence() {
  local package
  package=$(dpkg-query --search "*/${1##*/}" | sed -n '1s/:.*//p')
  install -D -m 644 "/usr/share/doc/$package/copyright" "$2/$package/copyright"
  sed -En 's|.*(/usr/share/common-licenses/[[:alnum:].-]*[[:alnum:]]).*|\1|p' \
    "$2/$package/copyright" | sort -u | xargs -r cp -t "$2/$package"
  # shellcheck disable=SC2016 # these are dpkg's variables
  dpkg-query --show --showformat 'apt-get source ${source:Package}=${source:Version}\n' \
    "$package" >"$2/$package/source"
}

pip wheel --quiet --disable-pip-version-check --no-build-isolation --no-deps --no-index \
  --wheel-dir "$scratch/plain" --config-settings=build-dir=build-wheel \
  "${@/#/--config-settings=setup-args=}" .
wheel unpack --dest "$scratch/tree" "$scratch"/plain/*.whl >&2
tree=("$scratch"/tree/*)
info=("${tree[0]}"/*.dist-info)
mapfile -t binaries < <(find "${tree[0]}" -type f \( -name '*.so' -o -path '*/scripts/*' \))

for binary in "${binaries[@]}"; do libraries_of "$binary"; done | sort -u >"$scratch/libraries"
while read -r library; do
  add_licence "$library" "${info[0]}/licenses"
done <"$scratch/libraries"

# The manylinux policy counts on every system having GLib, which a small one lacks and an old one has
# in too early a release. Under another name, auditwheel copies it in like any other library.
glib=libglib-2.0.so.0 renamed=librecwire-glib.so.0
install -D "$(grep -F "/$glib" "$scratch/libraries")" "$scratch/lib/$renamed"
patchelf --set-soname "$renamed" "$scratch/lib/$renamed"
patchelf --replace-needed "$glib" "$renamed" "${binaries[@]}"

wheel pack --dest-dir "$scratch" "${tree[0]}" >&2
rm -f "$folder"/recwire-*.whl
LD_LIBRARY_PATH=$scratch/lib auditwheel repair --wheel-dir "$folder" "$scratch"/*.whl 2>"$scratch/log" ||
  { cat "$scratch/log" >&2 && exit 1; }
ls "$folder"/recwire-*.whl

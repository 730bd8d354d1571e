#!/usr/bin/env bash
# test-python.sh PYTHON FOLDER: builds the bundle's Python package for that Python, in FOLDER, and
# runs its tests. The bundle's own extension module suits only the release that it was built for.
set -euo pipefail
python=$(realpath --no-symlinks "$(command -v "$1")") folder=$2
bundle=$(dirname "$(realpath "${BASH_SOURCE[0]}")")

cp -r "$bundle/python" "$folder"
cd "$folder"
{ read -r include && read -r suffix; } < <("$python" -c '
import sysconfig
print(sysconfig.get_path("include"), sysconfig.get_config_var("EXT_SUFFIX"), sep="\n")')
if "${CC:-cc}" -shared -fPIC -D_GNU_SOURCE -Iinclude -I"$include" native/*.c -o _native.so \
  "$bundle"/lib/lib{recwire,glib}* -Wl,-z,nodelete,-rpath,"$bundle/lib"; then
  mv _native.so "recwire/_native$suffix"
else
  echo "The extension module could not be built, so the bundle's own is tried."
fi

ln -s "$bundle/lib" recwire/lib
# JAX would otherwise take most of the GPU's memory from the tests beside it.
export XLA_PYTHON_CLIENT_PREALLOCATE=false PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
exec "$python" -B -m pytest -v -rs -p no:cacheprovider tests

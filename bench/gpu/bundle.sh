#!/usr/bin/env bash
# bundle.sh BUILD ENVIRONMENT FOLDER: fills FOLDER with all that run.sh needs on a GPU host.
# ENVIRONMENT is a Python environment that holds tools/requirements/gpu.txt.
# shellcheck disable=SC2016 # $ORIGIN is the loader's
set -euo pipefail
build=$1 environment=$2 folder=$3

# Then the bundle and a checkout fit in 64 MiB together.
max_bytes=55000000

if [[ ! -f $build/bench/gpu/gpu-bench.so ]]; then
  echo "$build has no CUDA back end: install nvcc 12.8 or newer, and remove $build." >&2
  exit 1
fi

rm -rf "$folder"
mkdir -p "$folder"/{bin,lib,tests,python/{include/{dlpack,recwire},recwire,tests}}
cp bench/gpu/{run,test-python}.sh "$folder"
cp --parents bench/gpu/*.py bench/lookup/{binding,timing,workloads}.py "$folder"
cp --parents bench/dlrm.py tests/fixtures/configs/dlrm-v2.json "$folder"
touch "$folder/bench/__init__.py" # or any other package of that name on the host would hide it

read -ra names <"$build/bench/gpu/parity-tests.txt"
tests=("${names[@]/#/$build/tests/cuda/test-}")
cp "${tests[@]}" "$folder/tests"
cp "$build/cli/recwire" "$folder/bin"
cp "$build"/bench/gpu/{gpu-bench.so,gather.fatbin} "$folder/lib"

# The Python package, and what test-python.sh needs to build it for another Python.
cp -r "$build"/python/recwire/{*.py,_native.*.so} "$folder/python/recwire"
cp -r python/native "$folder/python"
cp tests/cuda/test_real_arrays.py "$folder/python/tests"
cp include/recwire/*.h "$build"/idl/*.rw.h "$folder/python/include/recwire"
cp /usr/include/dlpack/dlpack.h "$folder/python/include/dlpack"
cp -r "$(pkgconf --variable=includedir glib-2.0)"/glib-2.0/{glib,glib.h} \
  "$(pkgconf --variable=libdir glib-2.0)/glib-2.0/include/glibconfig.h" "$folder/python/include"

# The driver and the C and C++ libraries must be the host's, whose PyTorch uses them too.
hosts='^(libcuda|libc|libm|libdl|libpthread|librt|libstdc\\+\\+|libgcc_s)\\.so'
ldd "$build/cli/recwire" "${tests[@]}" |
  awk -v hosts="$hosts" '$2 == "=>" && $1 !~ hosts && !seen[$1]++ { print $3 }' |
  xargs cp --dereference --target-directory "$folder/lib"
module=("$folder"/python/recwire/_native.*.so)
binaries=("$folder"/{bin/*,lib/*.so*,tests/test-*})
strip --strip-debug "${binaries[@]}" "${module[@]}"
glibc=$(objdump -T "${binaries[@]}" | grep -o 'GLIBC_2[.0-9]*' | sort -V | tail -n 1)

# LD_LIBRARY_PATH would also give these libraries to the host's Python, compiler and sanitizer.
"$environment/bin/patchelf" --set-rpath '$ORIGIN/../lib' "${binaries[@]}"
"$environment/bin/patchelf" --set-rpath '$ORIGIN/lib' "${module[@]}"

read -r n_bytes _ < <(du --summarize --bytes "$folder")
if ((n_bytes >= max_bytes)); then
  echo "$folder takes $n_bytes bytes, past its limit of $max_bytes." >&2
  exit 1
fi
echo "Made $folder ($((n_bytes / 1000000)) MB). On a host with a GPU, PyTorch and" \
  "glibc ${glibc#GLIBC_} or newer, run its run.sh."

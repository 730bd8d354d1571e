#!/usr/bin/env bash
# bundle.sh BUILD ENVIRONMENT FOLDER: fills FOLDER with all that run.sh needs on a GPU host.
# ENVIRONMENT is a Python environment that holds tools/requirements/gpu.txt.
set -euo pipefail
build=$1 environment=$2 folder=$3
max_bytes=60000000

if [[ ! -f $build/bench/gpu/gpu-bench.so ]]; then
  echo "$build has no CUDA back end: install nvcc 12.8 or newer, and remove $build." >&2
  exit 1
fi

rm -rf "$folder"
mkdir -p "$folder"/{bin,lib,tests,sanitizer}
cp bench/gpu/run.sh "$folder"
cp --parents bench/gpu/*.py bench/lookup/{binding,pytorch,timing,workloads}.py "$folder"
cp --parents bench/dlrm.py tests/fixtures/configs/dlrm-v2.json "$folder"

tests=("$build"/tests/cuda/test-{faults,forward,streams,tensors})
cp "${tests[@]}" "$folder/tests"
program=$build/cli/recwire
cp "$program" "$folder/bin/recwire"
cp "$build/bench/gpu/gpu-bench.so" "$folder/lib"

# The driver and the C and C++ libraries must be the host's: its PyTorch and its driver use them too.
hosts='^(libcuda|libc|libm|libdl|libpthread|librt|libstdc\\+\\+|libgcc_s)\\.so'
ldd "$program" "${tests[@]}" |
  awk -v hosts="$hosts" '$2 == "=>" && $1 !~ hosts && !seen[$1]++ { print $3 }' |
  xargs cp --dereference --target-directory "$folder/lib"
binaries=("$folder"/{bin/,lib/,tests/test-}*)
strip --strip-debug "${binaries[@]}"
glibc=$(objdump -T "${binaries[@]}" | grep -o 'GLIBC_2[.0-9]*' | sort -V | tail -n 1)

packages=("$environment"/lib/python*/site-packages)
cp "${packages[0]}"/nvidia/cu*/compute-sanitizer/{compute-sanitizer,TreeLauncher*,*.so} \
  "${packages[0]}"/nvidia_cuda_sanitizer_api-*/licenses/* "$folder/sanitizer"
chmod +x "$folder"/sanitizer/{compute-sanitizer,TreeLauncher*}

read -r n_bytes _ < <(du --summarize --bytes "$folder")
if ((n_bytes >= max_bytes)); then
  echo "$folder takes $n_bytes bytes, past its limit of $max_bytes." >&2
  exit 1
fi
echo "Made $folder ($((n_bytes / 1000000)) MB). On a host with a GPU, PyTorch and" \
  "glibc ${glibc#GLIBC_} or newer, run its run.sh."

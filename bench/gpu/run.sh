#!/usr/bin/env bash
# run.sh [--rehearse]: tests, sanitizes and measures recwire on cuda:0, and keeps the logs in
# $OUT (default: ./results). $PYTHON names a Python that has PyTorch.
#
# A rehearsal is for the driver's double, which LD_LIBRARY_PATH must lead to. It measures nothing.
set -uo pipefail

if [[ ! $* =~ ^(--rehearse)?$ ]]; then
  echo "Usage: $0 [--rehearse]" >&2
  exit 2
fi
rehearse=("$@")
bundle=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
logs=${OUT:-results}
mkdir -p "$logs" || exit
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The stages run one after another, so with time to kill stragglers these keep under five minutes.
parity_seconds=30 sanitizer_seconds=70 benchmark_seconds=185

# step NAME SECONDS COMMAND...: runs in the background, for finish_steps.
steps=()
step() {
  timeout --verbose --kill-after=2 "${@:2}" >"$logs/$1.log" 2>&1 &
  steps+=("$1:$!")
}

# compute-sanitizer can exit with 0 after its program has crashed, so the log must agree.
failed=()
finish_steps() {
  local entry name
  for entry in "${steps[@]}"; do
    name=${entry%:*}
    if wait "${entry#*:}" && grep -Eq '^ +asserts( +[1-9][0-9]*){3} +0 ' "$logs/$name.log"; then
      echo "ok      $name"
    else
      echo "FAILED  $name"
      tail -n 20 "$logs/$name.log"
      failed+=("$name")
    fi
  done
  steps=()
}

"$bundle/bin/recwire" devices | tee "$logs/devices.log"
grep -q '^cuda:0 .* yes$' "$logs/devices.log" || exit 1

echo -e "\nParity with the CPU"
for program in "$bundle"/tests/test-*; do
  step "parity-${program##*/test-}" "$parity_seconds" "$program"
done
finish_steps

# A sanitizer must be as new as the driver, so the host's own is the better bet.
echo -e "\ncompute-sanitizer"
sanitizer=$(command -v compute-sanitizer || echo "$bundle/sanitizer/compute-sanitizer")

# sanitize TOOL PROGRAM [TEST]
sanitize() {
  step "$1-$2" "$sanitizer_seconds" "$sanitizer" --tool "$1" --error-exitcode 1 \
    "$bundle/tests/test-$2" "${@:3}"
}
if ((${#rehearse[@]} > 0)); then
  echo "skipped: with no real driver it cannot start any program"
else
  for name in faults forward streams tensors; do
    sanitize memcheck "$name"
  done
  sanitize synccheck forward random_models_equal_the_cpu
  sanitize racecheck tensors permuted_batches_equal_the_cpu
fi
finish_steps

echo -e "\nBenchmark"
PYTHONPATH=$bundle timeout --verbose --kill-after=2 "$benchmark_seconds" "${PYTHON:-python3}" -B \
  -m bench.gpu --shim "$bundle/lib/gpu-bench.so" "${rehearse[@]}" 2>&1 |
  tee "$logs/benchmark.log" || failed+=(benchmark)

echo -e "\nTook $SECONDS s. The logs are in $logs. Failed: ${failed[*]:-nothing}"
((${#failed[@]} == 0))

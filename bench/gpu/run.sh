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

# The benchmark comes last, and may take what the other stages leave of the total.
parity_seconds=40 trial_seconds=20 sanitizer_seconds=90 total_seconds=295

# step NAME SECONDS COMMAND...: runs in the background, for finish_steps.
steps=()
step() {
  timeout --verbose --kill-after=2 "${@:2}" >"$logs/$1.log" 2>&1 &
  steps+=("$1:$!")
}

# passes NAME:PID. compute-sanitizer can exit with 0 after its program has crashed, so the log must
# agree.
passes() {
  wait "${1#*:}" && grep -Eq '^ +asserts( +[1-9][0-9]*){3} +0 ' "$logs/${1%:*}.log"
}

failed=()
finish_steps() {
  local entry name
  for entry in "${steps[@]}"; do
    name=${entry%:*}
    if passes "$entry"; then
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

# A sanitizer works only with some drivers and toolkits, so each tries a short test.
choose_sanitizer() {
  local candidates i
  mapfile -t candidates < <(command -v compute-sanitizer)
  candidates+=("$bundle/sanitizer/compute-sanitizer")
  for i in "${!candidates[@]}"; do
    step "trial-$i" "$trial_seconds" "${candidates[i]}" "$bundle/tests/test-faults" bound_on_ids_is_kept
  done
  for i in "${!candidates[@]}"; do
    if passes "${steps[i]}"; then
      sanitizer=${sanitizer:-${candidates[i]}}
    fi
  done
  steps=()
}

# sanitize TOOL PROGRAM [TEST]. With no sanitizer it runs bare, which still shows that TEST exists.
sanitize() {
  local command=("$bundle/tests/test-$2" "${@:3}")
  if [[ -n $sanitizer ]]; then
    step "$1-$2" "$sanitizer_seconds" "$sanitizer" --tool "$1" --error-exitcode 1 "${command[@]}"
  elif (($# > 2)); then
    step "bare-$3" "$sanitizer_seconds" "${command[@]}"
  fi
}

echo -e "\ncompute-sanitizer"
sanitizer=
if ((${#rehearse[@]} > 0)); then
  echo "skipped: with no real driver it cannot start any program"
else
  choose_sanitizer
  echo "${sanitizer:-FAILED  none can run a short test; see $logs/trial-*.log}"
  [[ -n $sanitizer ]] || failed+=(sanitizer)
fi
for name in faults forward streams tensors; do
  sanitize memcheck "$name"
done
sanitize synccheck forward random_models_equal_the_cpu
sanitize racecheck tensors permuted_batches_equal_the_cpu
finish_steps

echo -e "\nBenchmark"
benchmark_seconds=$((total_seconds - SECONDS > 0 ? total_seconds - SECONDS : 1))
PYTHONPATH=$bundle timeout --verbose --kill-after=2 "$benchmark_seconds" "${PYTHON:-python3}" -B \
  -m bench.gpu --shim "$bundle/lib/gpu-bench.so" "${rehearse[@]}" 2>&1 |
  tee "$logs/benchmark.log" || failed+=(benchmark)

echo -e "\nTook $SECONDS s. The logs are in $logs. Failed: ${failed[*]:-nothing}"
((${#failed[@]} == 0))

#!/usr/bin/env bash
# run.sh [--rehearse]: tests, sanitizes and measures recwire on cuda:0. It leaves two files in $OUT
# (default: ./results): summary.txt, which it also prints, and logs.tar.gz. $PYTHON names a Python
# that has PyTorch.
#
# A rehearsal is for the driver's double, which LD_LIBRARY_PATH must lead to. It measures nothing.
set -uo pipefail

if [[ ! $* =~ ^(--rehearse)?$ ]]; then
  echo "Usage: $0 [--rehearse]" >&2
  exit 2
fi
rehearse=("$@")
bundle=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
out=${OUT:-results}
mkdir -p "$out" && : >"$out/summary.txt" && scratch=$(mktemp -d) || exit
logs=$scratch/logs
mkdir "$logs"
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# The benchmark comes last, and may take what the other stages leave of the total.
parity_seconds=40 trial_seconds=20 sanitizer_seconds=90 total_seconds=295
if ((${#rehearse[@]} > 0)); then
  parity_seconds=300 total_seconds=900 # emulation is slow, and slower on a busy machine
fi

# Time on a GPU is scarce, so a run that is interrupted leaves its logs too.
pack_logs() {
  jobs -pr | xargs -r kill
  tar -czf - -C "$scratch" logs >"$out/logs.tar.gz" && rm -r "$scratch"
}
trap pack_logs EXIT

summarize() { tee -a "$out/summary.txt"; }

# step NAME SECONDS COMMAND...: runs in the background, for finish_stage.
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

# finish_stage TITLE
failed=()
finish_stage() {
  local entry n_passed=0
  for entry in "${steps[@]}"; do
    if passes "$entry"; then
      n_passed=$((n_passed + 1))
    else
      failed+=("${entry%:*}")
    fi
  done
  echo "$1: $n_passed of ${#steps[@]} passed" | summarize
  steps=()
}

# A sanitizer works only with some drivers and toolkits, so each tries a short test.
sanitizer=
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
  [[ -n $sanitizer ]] || failed+=(sanitizer)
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

"$bundle/bin/recwire" devices >"$logs/devices.log" 2>&1
if ! grep '^cuda:0 .* yes$' "$logs/devices.log" | summarize; then
  summarize <"$logs/devices.log"
  exit 1
fi

for program in "$bundle"/tests/test-*; do
  step "parity-${program##*/test-}" "$parity_seconds" "$program"
done
finish_stage "Parity with the CPU"

((${#rehearse[@]} > 0)) || choose_sanitizer # it cannot start a program without a real driver
for name in faults forward streams tensors; do
  sanitize memcheck "$name"
done
sanitize synccheck forward random_models_equal_the_cpu
sanitize racecheck tensors permuted_batches_equal_the_cpu
finish_stage "Under ${sanitizer:-no sanitizer}"

step benchmark "$((total_seconds > SECONDS ? total_seconds - SECONDS : 1))" \
  env "PYTHONPATH=$bundle" "${PYTHON:-python3}" -B -m bench.gpu --shim "$bundle/lib/gpu-bench.so" \
  "${rehearse[@]}"
wait $! || failed+=(benchmark)
# Its verdicts or, if it did not reach them, its last words.
{ grep -E '^(met|MISSED):' "$logs/benchmark.log" || tail -n 1 "$logs/benchmark.log"; } | summarize

echo "Took $SECONDS s. The logs are in logs.tar.gz. Failed: ${failed[*]:-nothing}" | summarize
((${#failed[@]} == 0))

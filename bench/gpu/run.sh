#!/usr/bin/env bash
# run.sh [--rehearse]: tests, measures and sanitizes recwire on cuda:0, in under eight minutes. It
# keeps summary.txt, report.md, journal.jsonl and logs.tar.gz up to date in $OUT, which is
# ./results by default. $PYTHON names a Python that has PyTorch.
#
# A rehearsal is for the driver's double, which LD_LIBRARY_PATH must lead to. It measures nothing.
set -uo pipefail

if [[ ! $* =~ ^(--rehearse)?$ ]]; then
  echo "Usage: $0 [--rehearse]" >&2
  exit 2
fi
rehearse=("$@")
bundle=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
out=${OUT:-results} python=${PYTHON:-python3}

# The last run may have been the only one that got far, so its results are kept.
if [[ -s $out/journal.jsonl && ${#rehearse[@]} == 0 ]]; then
  earlier=$(mktemp -d "$out/earlier-$(date -r "$out/journal.jsonl" +%Y%m%d-%H%M%S)-XXX") || exit
  mv "$out"/{summary.txt,report.md,journal.jsonl,logs.tar.gz} "$earlier"
fi
mkdir -p "$out" && : >"$out/summary.txt" && : >"$out/journal.jsonl" && scratch=$(mktemp -d) || exit
logs=$scratch/logs
mkdir "$logs"
export PYTHONPATH=$bundle${PYTHONPATH:+:$PYTHONPATH} PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
PATH=$PATH:/usr/local/cuda/bin
programs=("$bundle"/tests/test-*)
programs=("${programs[@]##*/test-}")

# The second by which each stage ends. One that is early leaves its time to the next.
parity_ends=90 benchmark_ends=350 sanitizer_ends=455 all_ends=465 trial_seconds=20
if ((${#rehearse[@]} > 0)); then
  parity_ends=400 benchmark_ends=900 sanitizer_ends=1100 all_ends=1200 # emulation is slow
fi

# Time on a GPU is scarce, so a run that is interrupted leaves all that it has.
save() {
  "$python" -m bench.gpu.report "$out/journal.jsonl" >"$out/report.md" 2>"$logs/report.log"
  report_status=$?
  tar -czf - -C "$scratch" logs >"$out/logs.tar.gz"
}
trap 'jobs -pr | xargs -r kill; save; rm -r "$scratch"' EXIT

summarize() { tee -a "$out/summary.txt"; }

# start NAME END COMMAND...: runs in the background, until that second at the latest.
start() {
  timeout --verbose --kill-after=2 "$(($2 > SECONDS ? $2 - SECONDS : 1))" "${@:3}" \
    >>"$logs/$1.log" 2>&1 &
}

# step NAME END PROOF COMMAND...: for finish_stage. compute-sanitizer can exit with 0 after its
# program has crashed, and pytest after it has skipped every test, so the log must match PROOF.
steps=()
declare -A proofs
no_assert_failed='^ +asserts( +[1-9][0-9]*){3} +0 '
step() {
  start "$1" "$2" "${@:4}"
  steps+=("$1:$!")
  proofs[$1]=$3
}

# passes NAME:PID
passes() { wait "${1#*:}" && grep -Eq "${proofs[${1%:*}]}" "$logs/${1%:*}.log"; }

# finish_stage TITLE
failed=()
finish_stage() {
  local entry n_passed=0
  for entry in "${steps[@]}"; do
    if passes "$entry"; then
      n_passed=$((n_passed + 1))
    else
      failed+=("${entry%:*}")
      echo "FAILED ${entry%:*}: $(tail -n 1 "$logs/${entry%:*}.log")" | summarize
    fi
  done
  echo "$1: $n_passed of ${#steps[@]} passed, by $SECONDS s" | summarize
  steps=()
  save
}

test_parity() {
  local name types python_proof='[0-9]+ passed' each_type=(fp32 fp16 int8 int4)
  if ((${#rehearse[@]} > 0)); then
    python_proof='[0-9]+ skipped' each_type=("${each_type[*]}")
  fi
  for name in "${programs[@]}"; do
    step "parity-$name" "$parity_ends" "$no_assert_failed" "$bundle/tests/test-$name"
  done
  step python "$parity_ends" "$python_proof" "$bundle/test-python.sh" "$python" "$scratch/python"
  for types in "${each_type[@]}"; do
    # shellcheck disable=SC2086 # it may be several words
    step "triton-${types%% *}" "$parity_ends" 'bytes of code' \
      "$python" -m bench.gpu.compile_triton $types "${rehearse[@]}"
  done
  finish_stage "Parity with the CPU, the Python package and compiling Triton"
}

# benchmark END. After a kernel's fault a new process carries on, if the last one got anywhere.
is_measured=false
benchmark() {
  local before=
  while ! $is_measured && ((SECONDS + 15 < $1)) &&
    [[ $before != "$(wc -l <"$out/journal.jsonl")" ]]; do
    before=$(wc -l <"$out/journal.jsonl")
    start benchmark "$1" "$python" -m bench.gpu "$bundle/lib" "$out/journal.jsonl" \
      --until "$((EPOCHSECONDS + $1 - SECONDS - 5))"
    wait $! && is_measured=true
    save
  done
}

# sanitize NAME END TOOL PROGRAM [TEST]. A rehearsal runs it bare, which shows that TEST exists.
sanitize() {
  local command=(compute-sanitizer --tool "$3" --error-exitcode 1)
  [[ $3 != memcheck ]] || command+=(--report-api-errors no) # some tests provoke those
  ((${#rehearse[@]} == 0)) || command=()
  step "$1" "$2" "$no_assert_failed" "${command[@]}" "$bundle/tests/test-$4" "${@:5}"
}

run_sanitizers() {
  local name
  # It works only with some drivers and sandboxes, so it first tries a short test.
  sanitize sanitizer-trial "$((SECONDS + trial_seconds))" memcheck faults bound_on_ids_is_kept
  if passes "${steps[0]}"; then
    steps=()
    sanitize synccheck-forward "$sanitizer_ends" synccheck forward random_models_equal_the_cpu
    sanitize racecheck-forward "$sanitizer_ends" racecheck forward random_models_equal_the_cpu
    sanitize racecheck-tensors "$sanitizer_ends" racecheck tensors offsets_are_the_running_sum
    for name in "${programs[@]}"; do
      # The test of fork needs a process in which nothing has started CUDA.
      [[ $name == fork || ${rehearse[*]} ]] ||
        sanitize "memcheck-$name" "$sanitizer_ends" memcheck "$name"
    done
  fi
  finish_stage "Under compute-sanitizer${rehearse[*]:+, which a rehearsal leaves out}"
}

"$bundle/bin/recwire" devices >"$logs/devices.log" 2>&1
if ! grep '^cuda:0 .* yes$' "$logs/devices.log" | summarize; then
  summarize <"$logs/devices.log"
  exit 1
fi
start nvidia-smi 10 nvidia-smi --query

test_parity
benchmark "$benchmark_ends"
run_sanitizers
benchmark "$all_ends" # whatever is left of it

if ! $is_measured; then
  failed+=(benchmark)
  echo "FAILED benchmark: $(tail -n 1 "$logs/benchmark.log")" | summarize
fi
((report_status == 0)) || failed+=(report)
sed '/^## Copies/,$d' "$out/report.md" | summarize
echo "Took $SECONDS s. The figures are in report.md. Failed: ${failed[*]:-nothing}" | summarize
((${#failed[@]} == 0))

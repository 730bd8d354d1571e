#!/usr/bin/env bash
# lint.sh lint|format [FILE...]: checks or reformats the sources. ./dev sets it up and calls it.
set -euo pipefail

action=$1
shift
selected=("$@")

# The sources that match the patterns, less the generator's committed output.
sources() {
  local file pattern
  git ls-files --cached --others --exclude-standard -- "${selected[@]}" |
    while read -r file; do
      # Not a pathspec: beside one that excludes, git 2.39 lists nothing from a deep folder.
      [[ $file != *.rw.[ch] ]] || continue
      for pattern; do
        # shellcheck disable=SC2053 # the pattern is a glob
        if [[ -f $file && $file == $pattern ]]; then echo "$file"; fi
      done
    done
}

c_sources() { sources '*.c' '*.h' '*.cc' '*.cu' '*.cuh' '*.java'; }

# compiled_sources FOLDER PREFIX: clang-tidy needs a file's compiler flags, so it can check only
# the files that a build folder compiles.
compiled_sources() {
  sources "$2*.c" "$2*.cc" | grep -Fx -f <(sed -n 's|^ *"file": "\.\./\(.*\)",$|\1|p' \
    "$1/compile_commands.json") || true
}

if [[ $action == format ]]; then
  c_sources | xargs -r clang-format -i
  sources '*.py' '*.pyi' | xargs -r ruff format --quiet
  exit
fi

status=0
check() {
  echo "lint: $1" >&2
  xargs -r "${@:2}" || status=1
}

check clang-format clang-format --dry-run --Werror < <(c_sources)
check shellcheck shellcheck -x < <(sources '*.sh' dev .ci/run)
check "ruff format" ruff format --check --quiet < <(sources '*.py' '*.pyi')
check ruff ruff check --quiet < <(sources '*.py' '*.pyi')
check mypy mypy --no-error-summary < <(sources '*.py' '*.pyi' | grep -v '^tests/')
tidy=(-P "$(nproc)" -n 1 clang-tidy --quiet --extra-arg=-fno-caret-diagnostics)
check clang-tidy "${tidy[@]}" -p build < <(compiled_sources build "")
check "clang-tidy on bench/" "${tidy[@]}" -p build-bench < <(compiled_sources build-bench bench/)
exit "$status"

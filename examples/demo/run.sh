#!/usr/bin/env bash
# run.sh [RECWIRE]: exports, inspects and runs a small model whose files TorchRec wrote.
set -euo pipefail

program=$(realpath "$(command -v "${1:-recwire}")")
demo=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp "$demo"/{ebc.json,ebc.safetensors,batch.json} "$scratch"
cd "$scratch"

recwire() {
  printf '\n$ recwire %s\n' "$*" >&2
  "$program" "$@"
}

recwire export ebc.json --weights ebc.safetensors -o model.rwm
recwire inspect model.rwm
recwire run model.rwm batch.json | tee result.json
echo
python3 "$demo/compare.py" result.json "$demo/expected.json"

#!/usr/bin/env bash
# make-certificates.sh FOLDER: an authority, and the .pem and .key that it gives a server on
# 127.0.0.1 and a client.
set -euo pipefail
mkdir -p "$1" && cd "$1"

new() {
  local messages
  messages=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 \
    -keyout "$1.key" -out "$1.pem" -subj "/CN=$1" "${@:2}" 2>&1) || { echo "$messages" >&2 && exit 1; }
}

new ca
signed=(-CA ca.pem -CAkey ca.key -addext "basicConstraints=CA:FALSE")
new server "${signed[@]}" -addext subjectAltName=IP:127.0.0.1
new client "${signed[@]}"

#!/usr/bin/env bash
# build.sh JAR IDL...: builds the Java peer, with Apache's code for each IDL file.
set -euo pipefail

jar=$1
shift
libraries=(/usr/share/java/{thrift,slf4j-api,slf4j-nop}.jar)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{generated,classes}

for idl; do
  thrift -nowarn --gen java:generated_annotations=suppress -out "$scratch/generated" "$idl"
done

# Apache's code is compiled as the peer needs it. It silences its own warnings.
javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -proc:none -Xlint:all,-path -Werror \
  -cp "$(IFS=:; echo "${libraries[*]}")" -sourcepath "$scratch/generated" -d "$scratch/classes" \
  "$(dirname "$0")"/*.java

printf 'Main-Class: Peer\nClass-Path: %s\n' "${libraries[*]}" >"$scratch/manifest"
jar --create --file "$jar" --manifest "$scratch/manifest" -C "$scratch/classes" .

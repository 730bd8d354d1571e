#!/usr/bin/env bash
# build-java.sh JAR: builds Client.java on Debian's libthrift-java. Then: java -jar JAR HOST PORT
set -euo pipefail

jar=$1
here=$(dirname "$0")
libraries=(/usr/share/java/{thrift,slf4j-api,slf4j-nop}.jar)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch"/{generated,classes}

thrift -r --gen java:generated_annotations=suppress -out "$scratch/generated" \
  "$here/../../idl/lookup.thrift"
javac -proc:none -Xlint:all,-path -Werror -cp "$(IFS=:; echo "${libraries[*]}")" \
  -sourcepath "$scratch/generated" -d "$scratch/classes" "$here/Client.java"

printf 'Main-Class: Client\nClass-Path: %s\n' "${libraries[*]}" >"$scratch/manifest"
jar --create --file "$jar" --manifest "$scratch/manifest" -C "$scratch/classes" .

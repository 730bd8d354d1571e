#!/usr/bin/env bash
# build.sh JAR IDL...: builds the Java peers, with Apache's code for each IDL file.
set -euo pipefail

jar=$1
shift
libraries=(/usr/share/java/{thrift,slf4j-api,slf4j-nop,commons-logging,httpclient,httpcore,servlet-api}.jar
  /usr/share/java/jetty9-{http,io,security,server,servlet,util}.jar)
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

# A line of a manifest is short, and goes on after a space.
{
  printf 'Main-Class: Peer\nClass-Path: \n'
  printf ' %s \n' "${libraries[@]}"
} >"$scratch/manifest"
jar --create --file "$jar" --manifest "$scratch/manifest" -C "$scratch/classes" .

"""Runs the fuzz targets, one at a time. ./dev fuzz builds them and calls this."""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from seeds import Seeds

# The runs that each gets by default: a few seconds' worth.
TARGETS = {
    "idl": 5000,
    "json-idl": 5000,
    "binary": 20000,
    "compact": 20000,
    "json": 20000,
    "apache-json": 20000,
    "lossless": 10000,
    "stream": 10000,
    "model-file": 5000,
    "delta": 2000,
    "safetensors": 5000,
    "batch": 20000,
    "transport": 20000,
    "frame": 20000,
    "reply": 3000,
    "config": 5000,
    "plan": 5000,
}

ENVIRONMENT = {
    # An allocation that may fail does so past 256 MiB, and one that may not is found.
    "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=256:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "G_SLICE": "always-malloc",
}

# The targets limit processor time themselves; these only end a hang.
FLAGS = ["-max_len=16384", "-timeout=300", "-report_slow_units=300", "-print_final_stats=1"]

# Traced comparisons include addresses, which differ from run to run.
REPEATABLE = ["-seed=1", "-use_cmp=0", "-use_memmem=0", "-reload=0"]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__.split(".")[0])
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--seconds",
        type=int,
        help="explore for this much processor time each, from the corpus that earlier runs kept; "
        "the default is a short run that is the same every time",
    )
    mode.add_argument("--replay", type=Path, metavar="FILE", help="run this input alone")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in TARGETS:
            parser.error(f"no target is called '{name}'; there are {', '.join(TARGETS)}")
    return arguments


def seed_flag(name, build, scratch):
    """A list, unlike a folder, gives the seeds in a fixed order."""
    seeds = getattr(Seeds(build, scratch), name.replace("-", "_"))()
    paths = [scratch / f"seed-{number}" for number in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    (scratch / "seeds").write_text(",".join(map(str, paths)))
    return f"-seed_inputs=@{scratch / 'seeds'}"


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def supervise(process, seconds):
    """Stops the fuzzer once it has had its time. Returns the time that it took."""
    taken = 0
    while process.poll() is None:
        taken = processor_seconds(process.pid)
        if seconds is not None and taken >= seconds:
            process.send_signal(signal.SIGUSR1)
        time.sleep(0.1)
    return taken


def summarise(log, seconds):
    runs = re.findall(r"number_of_executed_units: (\d+)", log)[-1]
    edges, features = re.findall(r"cov: (\d+) ft: (\d+)", log)[-1]
    return f"{int(runs):>11,} runs {seconds:>6.0f} s {edges:>6} edges {features:>6} features"


def fuzz(name, arguments, scratch):
    build = arguments.build.resolve()
    kept = build / "fuzzing" / name
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    (scratch / "work").mkdir()
    environment = {**os.environ, **ENVIRONMENT, "RECWIRE_FUZZ_SCRATCH": str(scratch / "work")}
    command = [build / f"tests/fuzz/fuzz-{name}", *FLAGS, f"-artifact_prefix={kept}/"]
    if arguments.replay:
        return subprocess.call([*command, arguments.replay.resolve()], env=environment) == 0

    command.append(seed_flag(name, build, scratch))
    command += [kept / "corpus"] if arguments.seconds else [*REPEATABLE, f"-runs={TARGETS[name]}"]
    with (kept / "log").open("wb") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        seconds = supervise(process, arguments.seconds)

    log = (kept / "log").read_text(errors="replace")
    if process.returncode == 0:
        print(f"{name:<12}{summarise(log, seconds)}", flush=True)
        return True
    print(*[line for line in log.splitlines() if not re.match(r"#\d+\t|\tNEW", line)], sep="\n")
    print(
        f"{name} FAILED after {seconds:.0f} s. Again: ./dev fuzz {name} --replay FILE", flush=True
    )
    return False


def main():
    arguments = parse_arguments()
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # exports sync their files
    passed = True
    for name in arguments.names or TARGETS:
        with tempfile.TemporaryDirectory(prefix="recwire-fuzz-", dir=in_memory) as scratch:
            passed &= fuzz(name, arguments, Path(scratch))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

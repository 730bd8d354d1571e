"""Each figure in the tables of docs/limits.md is the constant that the code enforces."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/limits.md").read_text("utf-8")

# How each row starts, and the macro for each of its figures. A common name is given as PATH:NAME.
CONSTANTS = {
    "a config or a batch file": ["RW_DEFAULT_MAX_BYTES"],
    "a table's dim": ["RW_MAX_DIM"],
    "all the weights": ["RW_MAX_WEIGHT_BYTES"],
    "a bound on": ["RW_MAX_BOUND"],
    "the threads": ["RW_MAX_THREADS"],
    "a model file's manifest": ["RW_DEFAULT_MAX_BYTES"],
    "a stored sample": ["RW_MAX_SAMPLE_BYTES"],
    "a safetensors header": ["RW_SAFETENSORS_MAX_HEADER_BYTES"],
    "the dotted steps": ["runtime/file:MAX_STEPS"],
    "`max_depth`": ["RW_DEFAULT_MAX_DEPTH", "RW_LARGEST_MAX_DEPTH"],
    "`max_bytes`": ["RW_DEFAULT_MAX_BYTES"],
    "`max_memory`": [],
    "the length of a string": ["RW_THRIFT_MAX_LENGTH"],
    "a schema,": ["codegen:MAX_SIZE"],
    "the files of a schema": ["codegen:MAX_FILES"],
    "the depth of includes": ["MAX_INCLUDE_DEPTH"],
    "the characters of a name": ["RW_IDL_MAX_NAME_LENGTH"],
    "all the generated C names": ["MAX_TEXT_SIZE"],
    "the parts of a type": ["MAX_TYPE_PARTS", "MAX_TYPE_COST"],
    "the depth of services": ["MAX_SERVICE_DEPTH"],
    "the annotations": ["RW_IDL_MAX_ANNOTATIONS"],
    "the namespaces": ["RW_IDL_MAX_NAMESPACES"],
    "the values in all constants": ["codegen:MAX_COST", "RW_DEFAULT_MAX_DEPTH"],
    "`--max-frame`": ["RW_DEFAULT_MESSAGE_BYTES", "RW_MAX_MESSAGE_BYTES"],
    "`--max-response`": ["RW_DEFAULT_MESSAGE_BYTES", "RW_MAX_MESSAGE_BYTES"],
    "a framed reply": ["RW_APACHE_MAX_FRAME_BYTES"],
    "`--max-memory`": ["runtime/rpc:DEFAULT_MAX_MEMORY"],
    "`--max-queue`": ["DEFAULT_MAX_QUEUE", "MAX_CONNECTIONS"],
    "`--workers`": ["MOST_DEFAULT_WORKERS", "RW_MAX_WORKERS"],
    "`--max-connections`": ["DEFAULT_MAX_CONNECTIONS", "MAX_CONNECTIONS"],
    "the connections to the HTTP port": ["MAX_WEB_CONNECTIONS"],
    "a lookup in JSON": ["MAX_WEB_BODY_BYTES", "MAX_JSON_VALUES_BYTES"],
    "the lines of the log": ["MAX_LINES_A_SECOND"],
    "`--idle-timeout`": ["DEFAULT_IDLE_TIMEOUT_MS"],
    "the size of a reply": ["REPLY_MARGIN"],
    "the servers of one shard": ["RW_RPC_MAX_AWAITED"],
    "`--timeout`": ["RW_DEFAULT_TIMEOUT_MS"],
    "a message": ["RW_DEFAULT_MESSAGE_BYTES", "RW_MAX_MESSAGE_BYTES"],
    "the memory of a decoded message": ["RW_DEFAULT_MESSAGE_MEMORY"],
    "the header of a call": ["RW_MAX_MESSAGE_HEADER_BYTES"],
    "HTTP's first line": ["MAX_HTTP_HEAD_BYTES"],
    "all the bytes that carry": ["MAX_PADDING_BYTES"],
    "the ranks": ["RW_MAX_RANKS"],
    "the shards": ["RW_MAX_SHARDS"],
    "the replicas": ["RW_MAX_TABLE_REPLICAS"],
    "what a rank sends": ["RW_MAX_EXCHANGE_BYTES"],
    "the wait for another rank": ["runtime/shard:DEFAULT_TIMEOUT_MS"],
}

# The code counts time in milliseconds.
UNITS = {
    "": 1,
    "MB": 10**6,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
    "PiB": 2**50,
    "seconds": 1000,
}
FIGURE = re.compile(rf"(\d+(?:,\d\d\d)*) ?({'|'.join(filter(None, UNITS))}|)")

ROWS = dict(re.findall(r"^\| (?!What \|)(.*?) \| (.*?) \|", PAGE, re.MULTILINE))
MACROS = [
    (str(path.relative_to(ROOT)), name, body)
    for folder in ("cli", "codegen", "include", "runtime")
    for path in (ROOT / folder).rglob("*.[ch]")
    for name, body in re.findall(r"^#define (\w+) (.*)", path.read_text("utf-8"), re.MULTILINE)
]


def value_of(constant):
    if constant == "G_MAXINT32":
        return 2**31 - 1
    place, _, wanted = constant.rpartition(":")
    bodies = [body for path, name, body in MACROS if name == wanted and path.startswith(place)]
    assert len(bodies) == 1, f"{constant} is defined {len(bodies)} times"
    arithmetic = re.sub(r"/\*.*|\(g\w+\)|G_GUINT64_CONSTANT", "", bodies[0])
    return eval(re.sub(r"\b[A-Z]\w+", lambda name: str(value_of(name[0])), arithmetic))


def test_every_row_is_checked():
    starts = [[start for start in CONSTANTS if what.startswith(start)] for what in ROWS]
    assert starts == [[start] for start in CONSTANTS]


@pytest.mark.parametrize("start", CONSTANTS)
def test_the_limit_is_the_codes(start):
    (limit,) = [limit for what, limit in ROWS.items() if what.startswith(start)]
    shown = [int(n.replace(",", "")) * UNITS[unit] for n, unit in FIGURE.findall(limit)]

    # The page rounds a limit that is a few bytes short of a whole number of GiB.
    tolerance = 1e-9 if "GiB" in limit else 0
    assert shown == pytest.approx([*map(value_of, CONSTANTS[start])], rel=tolerance, abs=0)

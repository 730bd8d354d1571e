"""First inputs for each fuzz target, made from the repository's own files."""

import base64
import json
import struct
import subprocess
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"

# The model that fuzz-plan.c and servers.c open.
SERVED = TESTS / "fixtures/models/regroup-fp-ebc"
EVERY_KIND = TESTS / "modules/every-kind"

CALL, REPLY, EXCEPTION = 1, 2, 3
PROTOCOLS = ("binary", "compact")

# For the types of any.thrift that have no sample among the generator's.
MORE_VALUES = [
    {"all": {"id": "00112233-4455-6677-8899-aabbccddeeff", "names": [[1, "é\0"]], "far": True}},
    {"all": {"larges": [(-3) ** n for n in range(40)], "reals": [0.1, 1e-320, float("nan")]}},
    {"annotated": {"typename": "t", "lengths": [["a", 1]], "point": [1, None, "p"], "inner": [1]}},
    {"tree": {"only": {"children": [{}, {"only": {}}]}}, "items": {"pages": [[{"name": "n"}]]}},
    {"model": {"tables": [{"rows": 1}], "spares": {"s": {"rows": 2, "colour": "red"}}}},
    {"documents": {"a": {"b": [1.5e3, None, True, "\U0001f600"]}}},
]


def run(*command, stdin=b""):
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def contents(*patterns):
    return [path.read_bytes() for path in files(*patterns)]


def fixtures():
    """In the order of glob(3), by which fuzz-safetensors.c numbers them."""
    return [path.parent for path in sorted(files("tests/fixtures/*/*/config.json"), key=str)]


def terse(value):
    return json.dumps(value, separators=(",", ":")).encode()


def packed(code, numbers):
    return base64.b64encode(struct.pack(f"<{len(numbers)}{code}", *numbers)).decode()


def model_head(path):
    data = path.read_bytes()
    return data[: 24 + int.from_bytes(data[12:16], "little")]


def in_each_transport(message, is_response):
    """Each with the bits of fuzz-transport.c's first byte that choose a client's transport."""

    def frame(payload):
        return struct.pack(">I", len(payload)) + payload

    def post(body):
        start = b"HTTP/1.1 200 OK" if is_response else b"POST / HTTP/1.1"
        start += b"\r\nContent-Type: application/x-thrift\r\n"
        return start + (
            b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
            if len(body) % 2
            else b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        )

    stream = zlib.compressobj()
    flushed = [stream.compress(message) + stream.flush(zlib.Z_SYNC_FLUSH) for _ in range(2)]
    for bits, wrap in ((0, frame), (1, bytes), (3, post)):
        yield bits, wrap(message) * 2
        yield bits | 4, b"".join(map(wrap, flushed))
    header = b"\x0f\xff\0\0\0\0\0\7\0\1"
    yield 2, frame(header + b"\0\0\0\0" + message) * 2
    yield 2 | 4, frame(header + b"\2\1\1\0" + zlib.compress(message)) * 2
    yield 0, zlib.compress(frame(message) + frame(message))


def lookup_requests():
    batch = json.loads((SERVED / "batch.json").read_bytes())
    keys, lengths = batch["keys"], batch["lengths"]
    stride = len(lengths) // len(keys)
    plain = {
        "keys": keys,
        "values": {"type": "INT64", "data": packed("q", batch["values"])},
        "lengths": {"type": "INT32", "data": packed("i", lengths)},
        "weights": packed("f", [0.5] * len(batch["values"])),
    }
    offsets = [sum(lengths[:end]) for end in range(len(lengths) + 1)]
    variations = [
        {},
        {"lengths": None, "offsets": {"type": "INT64", "data": packed("q", offsets)}},
        {"stride_per_key": [stride + 1, stride - 1] + [stride] * (len(keys) - 2)},
        {
            "stride_per_key": [stride] * len(keys),
            "inverse_keys": keys,
            "inverse_indices": {"type": "INT32", "data": packed("i", [1, 0] * len(keys))},
        },
    ]
    choices = [{}, {"bad_ids": "SKIP", "truncate": True}, {"model_id": "0" * 32}]
    choices.append(
        {"outputs": list(json.loads((SERVED / "expected.json").read_bytes())["outputs"])[:1]}
    )
    return [
        {"batch": plain | variation, **options} for variation in variations for options in choices
    ]


def lookup_response(description, n_rows):
    widths = [sum(output["length_per_key"]) for output in description["outputs"]]
    matrices = [
        {"name": "", "layout": "FP32", "rows": n_rows, "columns": width}
        | {"data": packed("f", [1] * n_rows * width)}
        for width in widths
    ]
    part = description.get("part") or "WHOLE"
    return {"model_id": description["model_id"], "part": part, "outputs": matrices}


def message_header(protocol, kind, name, sequence_id):
    if protocol == "binary":
        return b"\x80\x01\0%c\0\0\0%c%s\0\0\0%c" % (kind, len(name), name, sequence_id)
    return b"\x82%c%c%c%s" % (kind << 5 | 1, sequence_id, len(name), name)


class Seeds:
    """Has a method for each target, which returns its seeds."""

    SCHEMAS = ("idl/*.thrift", "tests/codegen/*.thrift", "tests/wire/*.thrift")

    def __init__(self, build, scratch):
        self.generator = build / "codegen/recwire-gen"
        self.recwire = build / "cli/recwire"
        self.scratch = scratch

    def idl(self):
        """Whole files, and their paragraphs, which are quicker to run and to mutate."""
        texts = contents(*self.SCHEMAS)
        side_file = b"""annotate "common.thrift" (c.prefix = "p")
            Point (json.tuple, c.name = "Unit")
            Point.x (json.name = "X") Unit.FOOT (c.name = "FT") Health.ping (c.name = "poke")"""
        return [side_file, *texts, *(part for text in texts for part in text.split(b"\n\n"))]

    def json_idl(self):
        schemas = [json.loads(run(self.generator, "json", path)) for path in files(*self.SCHEMAS)]
        parts = [
            {"name": "input", kind: [definition]}
            for schema in schemas
            for kind in ("enums", "typedefs", "structs", "constants", "services")
            for definition in schema.get(kind, [])
        ]
        return [terse(value) for value in schemas + parts]

    def _values(self):
        samples = files("tests/codegen/samples/*.json")
        values = [{path.stem: json.loads(path.read_bytes())} for path in samples] + MORE_VALUES
        return [json.dumps(value) for value in values]

    def json(self):
        texts = [*self._values(), '[1, 1e6, "9007199254740993"]', '"\\u00e9\\u0000"', "[NaN]"]
        return [text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-8-sig")]

    def _encode(self, schema, type_name, protocol, text):
        options = ["--type", type_name, "--protocol", protocol]
        return run(self.generator, "encode", ROOT / schema, *options, stdin=text.encode())

    def _thrift(self, protocol):
        return [self._encode("tests/fuzz/any.thrift", "Any", protocol, v) for v in self._values()]

    def binary(self):
        return self._thrift("binary")

    def compact(self):
        return self._thrift("compact")

    def apache_json(self):
        lists = [b'["i64", 2, "7", 1e3]', b'{"3":{"rec":{"21":{"lst":["dbl",2,-inf,"NaN"]}}}}']
        return [*self._thrift("apache-json"), *lists, b'"\\ud83d\\ude00\\/\0"']

    def lossless(self):
        """The first byte is an RwProtocol."""
        seeds = (self.binary(), self.compact(), self.json(), self.apache_json())
        return [bytes([number]) + seed for number, some in enumerate(seeds) for seed in some]

    def stream(self):
        return [seed + seed[1:] for seed in self.lossless()]

    def _export(self, fixture, *options):
        path = self.scratch / "model"
        run(self.recwire, "export", fixture / "config.json", "-o", path, *options)
        return path

    def _served_files(self):
        whole = self._export(SERVED, "--init-seed=1")
        compute, remote = self.scratch / "c", self.scratch / "r"
        run(self.recwire, "split", whole, "--compute", compute, "--remote", remote)
        return whole, compute, remote

    def _head_with_sample(self, fixture):
        """The command stores no sample, so this puts field 10 at the end of the manifest."""
        path = self._export(fixture, "--init-seed=1")
        blobs = json.loads(run(self.recwire, "inspect", path, "--json"))["blobs"]
        outputs = json.loads(run(self.recwire, "run", path, fixture / "batch.json"))["outputs"]
        sample = {
            "input": json.loads((fixture / "batch.json").read_bytes()),
            "outputs": [
                {"layout": "FP16", "values": packed("e", [x for row in o["values"] for x in row])}
                for o in outputs.values()
            ],
            "blobs": [{"original_layout": "FP32", "largest_error": 1e9}] * len(blobs),
        }
        encoded = self._encode("idl/manifest.thrift", "StoredSample", "compact", json.dumps(sample))
        return model_head(path)[:-1] + b"\x0c\x14" + encoded + b"\0"

    def delta(self):
        fixture, path = TESTS / "fixtures/models/fp-ebc-per-feature", self.scratch / "delta"
        old = self._export(fixture, "--init-seed=1").replace(self.scratch / "old")
        new = self._export(fixture, "--weights", fixture / "weights.safetensors")
        run(self.recwire, "delta", old, new, "-o", path)
        return [path.read_bytes(), (TESTS / "released/cases/delta/delta.rwm").read_bytes()]

    def model_file(self):
        models = TESTS / "fixtures/models"
        sampled = ("ebc-weighted", "ebc-variable-stride", "pea-position-weights", "regroup-fp16")
        seeds = [self._head_with_sample(models / name) for name in sampled]
        seeds += [
            self._head_with_sample(EVERY_KIND),
            self._export(EVERY_KIND, "--init-seed=1").read_bytes(),
        ]
        for fixture, options in {
            "ebc-mean": "--no-weights",
            "ebc-odd-dims": "--init-seed=1 --dtype=int2 --device=cuda:1",
            "fp-ebc-per-feature": "--init-seed=1 --dtype=int8 --max-batch=4 --max-ids=3",
            "pea": "--init-seed=1 --dtype=bf16 --max-batch=2",
        }.items():
            seeds.append(model_head(self._export(models / fixture, *options.split())))

        whole, *parts = self._served_files()
        plan, shard = self.scratch / "plan", self.scratch / "shard"
        run(self.recwire, "plan", whole, "--ranks=2", "--sharding=row", "-o", plan)
        run(self.recwire, "split", whole, "--plan", plan, "--compute", parts[0], "--remote", shard)
        parts.append(self.scratch / "shard-1")
        return [*seeds, whole.read_bytes(), *map(model_head, (whole, *parts))]

    def safetensors(self):
        seeds = contents("tests/fixtures/models/ebc-sharded-weights/weights*")
        for number, fixture in enumerate(fixtures()):
            for path in sorted(fixture.glob("*.safetensors")):
                data = path.read_bytes()
                header = data[8 : 8 + int.from_bytes(data[:8], "little")]
                packing = {"split": 2, "fused": 3}.get(path.stem, 0)
                seeds.append(bytes([number, packing]).ljust(8, b"\0") + header)
        return seeds

    def batch(self):
        batches = [json.loads(text) for text in contents("tests/fixtures/*/*/batch.json")]
        by_offsets = {"keys": ["a", "b", "c"], "offsets": [0, 1, 1, 2], "values": [0, 1]}
        batches.append(json.loads((EVERY_KIND / "batch.json").read_bytes()))
        batches.append({"join": [by_offsets, batches[-1]]})
        return [terse(batch) for batch in (*batches, by_offsets, [by_offsets, batches[0]])]

    def config(self):
        seeds = contents("tests/fixtures/*/*/*config.json", "tests/fixtures/older/*.json")
        seeds.append((EVERY_KIND / "config.json").read_bytes())
        for fixture in (SERVED, SERVED.with_name("pea-position-weights"), EVERY_KIND):
            for protocol in PROTOCOLS:
                path = self.scratch / "config"
                run(self.recwire, "convert", fixture / "config.json", "--to", protocol, "-o", path)
                seeds.append(path.read_bytes())
        return seeds

    def plan(self):
        seeds, path = [], self.scratch / "plan"
        for sharding in ("auto", "table", "row", "column"):
            options = ["--ranks=3", "--memory=1M", "--sharding", sharding, "-o", path]
            run(self.recwire, "plan", SERVED / "config.json", *options)
            seeds.append(terse(json.loads(path.read_bytes())))
        return seeds

    def _body(self, protocol, field, type_name, value):
        """A struct whose only field, with the id `field`, is a struct."""
        header = b"\x0c\0%c" % field if protocol == "binary" else b"\x0c%c" % (2 * field)
        return (
            header
            + self._encode("idl/lookup.thrift", type_name, protocol, json.dumps(value))
            + b"\0"
        )

    def frame(self):
        """Calls with sequence id 7. A lookup's request is field 1 of its arguments."""
        seeds = []
        for protocol in PROTOCOLS:
            for name in (b"describe", b"health", b"counters", b"lookup"):
                seeds.append(message_header(protocol, CALL, name, 7) + b"\0")
            for request in lookup_requests():
                body = self._body(protocol, 1, "LookupRequest", request)
                seeds.append(message_header(protocol, CALL, b"lookup", 7) + body)
        return [*seeds, *contents("tests/fixtures/models/regroup-fp-ebc/batch.json")]

    def transport(self):
        """Two messages in each transport, for a server and for a client of that transport."""
        messages = [*self.frame()[3:-1:6], b'[1,"f",1,7,{"1":{"str":"]\\""}}]']
        return [
            bytes([bits | is_client << 3]) + data
            for message in messages
            for is_client in (False, True)
            for bits, data in in_each_transport(message, is_client)
        ] + [
            b"\4GET /metrics?a HTTP/1.1\r\nHost: [::1]:1\r\n\r\n"
            b"POST /lookup HTTP/1.1\r\nContent-Type: application/json\r\n"
            b"Content-Length: 2\r\n\r\n{}"
        ]

    def _replies(self, protocol, description, is_remote_part):
        """Each with the bits of fuzz-reply.c's first byte that choose the call."""
        lookup = message_header(protocol, REPLY, b"lookup", 0)
        for bits, n_rows in ((0, 2), (4, 1 if is_remote_part else 2)):
            response = lookup_response(description, n_rows)
            yield bits, lookup + self._body(protocol, 0, "LookupResponse", response)
            # Mutation seldom changes a length and the bytes behind it together.
            response["outputs"][-1]["data"] = packed("f", [1])
            yield bits, lookup + self._body(protocol, 0, "LookupResponse", response)
        yield 0, lookup + self._body(protocol, 1, "Refusal", {"kind": "BAD_ID", "message": "é"})
        yield 0, message_header(protocol, EXCEPTION, b"lookup", 0) + b"\0"
        body = self._body(protocol, 0, "description.ModelDescription", description)
        yield 8, message_header(protocol, REPLY, b"describe", 0) + body

    def reply(self):
        whole, _, remote = self._served_files()
        seeds = []
        for is_remote_part, path in enumerate((whole, remote)):
            description = json.loads(run(self.recwire, "inspect", path, "--json"))
            for is_compact, protocol in enumerate(PROTOCOLS):
                for bits, reply in self._replies(protocol, description, is_remote_part):
                    seeds.append(bytes([is_remote_part | is_compact << 1 | bits]) + reply)
        return seeds

"""Apache's Python in the cross-language tests. conftest.py describes the commands and the cases.

With --accelerated before the command, it uses the protocols that Apache wrote in C++.
"""

import math
import sys
from pathlib import Path

from common.ttypes import Point
from envelope.ttypes import ModuleEnvelope
from everything import ttypes as every
from evolution import ttypes as evolution
from modules import ttypes as modules
from thrift.protocol import TBinaryProtocol, TCompactProtocol, TJSONProtocol
from thrift.TSerialization import deserialize, serialize

TYPE_NAMES = {
    "ebc-envelope": "torchrec.modules.embedding_modules.EmbeddingBagCollection",
    "pea-envelope": "recwire.PooledEmbeddingArch",
}


def build_ebc():
    users = modules.TableConfig(
        num_embeddings=5_000_000_000,
        embedding_dim=64,
        name="users",
        data_type=modules.DataType.FP16,
        feature_names=["id", "página"],
        weight_init_max=0.5,
        weight_init_min=-0.25,
        need_pos=True,
        pooling=modules.Pooling.MEAN,
    )
    items = modules.TableConfig(100, 8, "items", feature_names=["item"])
    return modules.EbcConfig([users, items], is_weighted=True, device="cuda:1")


def build_pea():
    return modules.PeaConfig(
        [modules.PeaTableConfig(1000, 16, "users", feature_names=["a", "b"], is_weighted=True)],
        [modules.EmbeddingGroup("both", ["a", "b"]), modules.EmbeddingGroup("one", ["b"])],
        feature_processor=modules.PwPeaConfig({"a": 20}),
    )


def build_everything(text="héllo 😀", words=("one",), counts=(("a", 1),), groups=(), twin=None):
    scalars = every.Scalars(
        flag=True,
        tiny=-(2**7),
        small=-(2**15),
        medium=2**31 - 1,
        large=-(2**63),
        real=-0.1,
        text=text,
        data=b"\0\xff\x80",
        colour=every.Colour.INFRARED,
        deadline=2**53 + 1,
    )
    containers = every.Containers(
        flags=[True, False, True],
        tinies=[-1, 127],
        smalls=[-300, 300],
        mediums=list(range(15)),
        larges=[2**63 - 1, -1],
        reals=[1.5, -math.inf],
        blobs=[b"", b"\xff"],
        words=set(words),
        groups=list(groups),
        counts=dict(counts),
        points={-5: Point(1, 2)},
        mixes={every.Colour.BLUE: [every.Colour.RED, every.Colour.WHITE]},
        nested={True: {7: "seven"}},
        by_real={2.5: b"\xff"},
        series={},
        tags=["x", ""],
        empties=[every.Empty(), every.Empty()],
    )
    return every.Everything(
        scalars,
        containers,
        defaults=every.Defaults(id=7, retries=4),
        shapes=[
            every.Shape(radius=2.0),
            every.Shape(corner=Point(3, 4)),
            every.Shape(outline=[Point(5, 6)]),
            every.Shape(label="square"),
        ],
        tree=every.Tree("root", [every.Tree("child", [], None, [every.Leaf(9)])], twin, []),
        refusal=every.Refusal(403, "no"),
    )


def build_new():
    return evolution.NewRecord(
        name="new",
        parts=[evolution.NewPart(1, ["x"])],
        state=evolution.NewState.STANDBY,
        choice=evolution.NewChoice(text="t"),
        enabled=False,
        quota=-7,
        tiny=8,
        small=9,
        ratio=0.5,
        token=b"token",
        roles={"admin"},
        switches={"s": [False, True]},
        spare=evolution.NewPart(30),
        last=99,
    )


CASES = {
    "ebc": build_ebc(),
    "pea": build_pea(),
    "everything": build_everything(),
    "unordered": build_everything(words=["one", "two", "three"], counts={"b": 2, "a": 1, "c": 3}),
    "beyond-c-glib": build_everything(
        text="a\0b", groups=[{1}, set()], twin=every.Tree("twin", [], None, [])
    ),
    "sparse": every.Sparse(far=True, near=False, last=-1, nothing=every.Empty()),
    "implicit": every.Implicit(first="one", second=2, explicit_one=3),
    "old": evolution.OldRecord(
        "old", 13, [evolution.OldPart(2)], evolution.OldState.OFF, evolution.OldChoice(5), 77
    ),
    "new": build_new(),
    "old-as-new": evolution.NewRecord(
        "old", [evolution.NewPart(2)], evolution.NewState.OFF, evolution.NewChoice(5), last=77
    ),
    "new-as-old": evolution.OldRecord(
        "new", None, [evolution.OldPart(1)], 3, evolution.OldChoice(), 99
    ),
}


def write(name, protocol):
    content = serialize(CASES[name.removesuffix("-envelope")], protocol)
    if name in TYPE_NAMES:
        return serialize(ModuleEnvelope(TYPE_NAMES[name], content), protocol)
    return content


def check(name, protocol, data):
    if name in TYPE_NAMES:
        envelope = deserialize(ModuleEnvelope(), data, protocol)
        if envelope.type_name != TYPE_NAMES[name]:
            return False
        data = envelope.metadata_dict
    expected = CASES[name.removesuffix("-envelope")]
    return deserialize(type(expected)(), data, protocol) == expected


def run(command, path, protocols):
    protocol = protocols[path.suffix]
    if command == "check":
        return check(path.stem, protocol, path.read_bytes())
    path.write_bytes(write(path.stem, protocol))
    return True


def main(arguments):
    protocols = {
        ".binary": TBinaryProtocol.TBinaryProtocolFactory(),
        ".compact": TCompactProtocol.TCompactProtocolFactory(),
        ".apache-json": TJSONProtocol.TJSONProtocolFactory(),
    }
    if arguments[0] == "--accelerated":
        arguments = arguments[1:]
        protocols = {
            ".binary": TBinaryProtocol.TBinaryProtocolAcceleratedFactory(fallback=False),
            ".compact": TCompactProtocol.TCompactProtocolAcceleratedFactory(fallback=False),
        }

    for path in arguments[1:]:
        try:
            print("ok" if run(arguments[0], Path(path), protocols) else "differs")
        except Exception as error:
            print(repr(error))


if __name__ == "__main__":
    main(sys.argv[1:])

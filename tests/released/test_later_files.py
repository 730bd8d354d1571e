"""What this release does with a later one's file: "How the format grows" in docs/file-format.md."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import inspect, refuse, run, succeed
from manifests import COMPACT, read_file, types, write_file
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.TSerialization import deserialize, serialize

CASE = Path(__file__).resolve().parent / "cases/sample"
MODEL, BATCH = CASE / "model.rwm", CASE / "batch.json"
LATER = Path("later.rwm")
UNKNOWN = 99


class WithLaterFields(TCompactProtocol):
    """Ends every struct with a field that the IDL lacks."""

    def writeFieldStop(self):
        self.writeFieldBegin("later", TType.STRING, 999)
        self.writeString("ignore me")
        self.writeFieldEnd()
        super().writeFieldStop()


def edit_module(manifest, edit, protocol=COMPACT):
    envelope = deserialize(types().ModuleEnvelope(), manifest.config.modules[""], COMPACT)
    config = deserialize(types().EbcConfig(), envelope.metadata_dict, COMPACT)
    edit(envelope, config.tables[0])
    envelope.metadata_dict = serialize(config, protocol)
    manifest.config.modules[""] = serialize(envelope, protocol)


def assert_works_as_before(model):
    succeed("verify", model)
    succeed("inspect", model)
    assert inspect(model)["shapes"] == inspect(MODEL)["shapes"]
    assert run(model, BATCH) == run(MODEL, BATCH)


def test_an_unknown_field_is_skipped_in_every_struct():
    protocol = SimpleNamespace(getProtocol=WithLaterFields)
    manifest, blobs = read_file(MODEL)
    edit_module(manifest, lambda envelope, table: None, protocol)
    write_file(LATER, manifest, blobs, protocol)
    assert LATER.read_bytes().count(b"ignore me") > 20
    assert_works_as_before(LATER)


def test_stored_shapes_are_not_relied_on():
    manifest, blobs = read_file(MODEL)
    for shape in manifest.bound_shapes:
        shape.role, shape.dim_types = UNKNOWN, [UNKNOWN] * len(shape.dims)
    assert_works_as_before(write_file(LATER, manifest, blobs))


def in_module(**fields):
    return lambda manifest: edit_module(manifest, lambda module, _: vars(module).update(fields))


def in_table(**fields):
    return lambda manifest: edit_module(manifest, lambda _, table: vars(table).update(fields))


NOVELTIES = {
    "typename": (in_module(type_name="EmbeddingBagCollection2"), ["EmbeddingBagCollection2"]),
    "data type": (in_table(data_type=UNKNOWN), ["data_type", UNKNOWN]),
    "pooling": (in_table(pooling=UNKNOWN), ["pooling"]),
    "layout": (lambda m: setattr(m.blobs[0], "layout", UNKNOWN), ["layout", UNKNOWN]),
    "kind": (lambda m: setattr(m.blobs[0], "kind", UNKNOWN), ["kind"]),
    "part": (lambda m: setattr(m, "part", UNKNOWN), ["part", UNKNOWN]),
    "device": (lambda m: setattr(m.recorded_device, "type", UNKNOWN), ["device", UNKNOWN]),
}


@pytest.mark.parametrize(("edit", "naming"), NOVELTIES.values(), ids=NOVELTIES)
def test_an_unknown_value_that_matters_is_refused_by_name(edit, naming):
    manifest, blobs = read_file(MODEL)
    edit(manifest)
    refuse("run", write_file(LATER, manifest, blobs), BATCH, naming=[LATER, *naming])

"""Apache Thrift's Python library reads what recwire writes, and recwire reads what it writes."""

from pathlib import Path

import configs
import pytest
import tensor_files
from harness import FIXTURES, MODELS, each, export_fixture, inspect, read_json, refuse, succeed
from manifests import read_manifest, rewrite_manifest, types
from thrift.protocol.TBinaryProtocol import TBinaryProtocolFactory
from thrift.protocol.TCompactProtocol import TCompactProtocolFactory
from thrift.TSerialization import deserialize, serialize

PROTOCOLS = {"binary": TBinaryProtocolFactory(), "compact": TCompactProtocolFactory()}
STRUCTS = {
    configs.EBC: "EbcConfig",
    configs.PW: "PwConfig",
    configs.PWC: "PwcConfig",
    configs.FP_EBC: "FpEbcConfig",
    configs.REGROUP: "RegroupConfig",
    configs.PEA: "PeaConfig",
}
CASES = ["ebc-non-ascii", "ebc-init-bounds", "fp-ebc-per-feature", "regroup-fp-ebc"]
CASES += ["regroup-bf16", "pea-position-weights"]
CONFIGS = [*(MODELS / name / "config.json" for name in CASES), FIXTURES / "configs/dlrm-v2.json"]


@pytest.fixture
def idl():
    return types()


def to_struct(idl, struct, fields):
    """The generated struct for a JSON object."""

    def convert(name, value):
        match name:
            case _ if value is None:
                return None
            case "data_type" | "emb_dtype":
                return getattr(idl.DataType, value)
            case "pooling":
                return getattr(idl.Pooling, value)
            case "max_feature_lengths":
                return dict(value)
            case "feature_processor":
                return to_struct(idl, idl.PwPeaConfig, value)
            case "embedding_groups":
                return [idl.EmbeddingGroup(**group) for group in value]
            case "tables":
                kind = idl.PeaTableConfig if struct is idl.PeaConfig else idl.TableConfig
                return [to_struct(idl, kind, table) for table in value]
        return value

    return struct(**{name: convert(name, value) for name, value in fields.items()})


def config_struct(idl, module):
    return to_struct(idl, getattr(idl, STRUCTS[module["typename"]]), module["metadata_dict"])


def encode(idl, config, protocol):
    if "modules" in config:
        modules = {path: encode(idl, entry, protocol) for path, entry in config["modules"].items()}
        return serialize(idl.ModuleSetEnvelope(modules), protocol)
    fields = serialize(config_struct(idl, config), protocol)
    return serialize(idl.ModuleEnvelope(config["typename"], fields), protocol)


def assert_decodes_to(idl, encoded, config, protocol):
    if "modules" in config:
        modules = deserialize(idl.ModuleSetEnvelope(), encoded, protocol).modules
        assert list(modules) == list(config["modules"])
        for path, module in config["modules"].items():
            assert_decodes_to(idl, modules[path], module, protocol)
        return
    envelope = deserialize(idl.ModuleEnvelope(), encoded, protocol)
    expected = config_struct(idl, config)
    assert envelope.type_name == config["typename"]
    assert deserialize(type(expected)(), envelope.metadata_dict, protocol) == expected


@pytest.mark.parametrize("protocol", PROTOCOLS)
@each("config", CONFIGS)
def test_apache_reads_our_modules(idl, config, protocol):
    succeed("convert", config, "--to", protocol, "-o", "ours")
    ours = Path("ours").read_bytes()
    assert_decodes_to(idl, ours, read_json(config), PROTOCOLS[protocol])
    assert ours == encode(idl, read_json(config), PROTOCOLS[protocol])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@each("config", CONFIGS)
def test_we_read_apaches_modules(idl, config, protocol):
    Path("theirs").write_bytes(encode(idl, read_json(config), PROTOCOLS[protocol]))
    succeed("convert", "theirs", "--to", "json", "-o", "ours.json")
    assert Path("ours.json").read_bytes() == config.read_bytes()


def test_apache_reads_the_manifest_and_finds_the_weights(idl):
    case = MODELS / "regroup-fp-ebc"
    model = export_fixture(case, "--device", "cuda:3", "--max-batch", 8, "--max-ids", 4)
    contents = model.read_bytes()
    compact = PROTOCOLS["compact"]
    manifest = read_manifest(model)

    assert manifest.model_id == inspect(model)["model_id"]
    assert manifest.file_bytes == len(contents)
    assert manifest.recorded_device == idl.DeviceRecord(idl.DeviceType.CUDA, 3)
    assert (manifest.bounds.max_batch, manifest.bounds.max_ids) == (8, 4)
    assert [s.dims for s in manifest.bound_shapes] == [s["dims"] for s in inspect(model)["shapes"]]
    config = read_json(case / "config.json")
    assert_decodes_to(idl, serialize(manifest.config, compact), config, compact)

    weights = tensor_files.load(case / "weights.safetensors")
    assert sorted(blob.name for blob in manifest.blobs) == sorted(weights)
    for blob in manifest.blobs:
        starts = range(blob.offset, blob.offset + blob.bytes, blob.row_stride)
        rows = b"".join(contents[start : start + 4 * blob.dim] for start in starts)
        assert rows == weights[blob.name].tobytes()


def set_in_blob(**fields):
    return lambda manifest: vars(manifest.blobs[-1]).update(fields)


def set_in_bounds(**fields):
    return lambda manifest: vars(manifest.bounds).update(fields)


INCONSISTENCIES = {
    "blob missing": (lambda manifest: manifest.blobs.pop(), ["lists", "weights"]),
    "name": (set_in_blob(name="other"), ["other", "embedding_bags"]),
    "kind": (set_in_blob(kind=7), ["kind", "table"]),
    "dim": (set_in_blob(dim=1), ["shape", ", 1]"]),
    "layout": (set_in_blob(layout=99), ["layout", 99]),
    "stride": (set_in_blob(row_stride=2**62), ["size"]),
    "offset in the head": (set_in_blob(offset=0), ["place"]),
    "offset past the end": (set_in_blob(offset=2**62), ["place"]),
    "max_batch": (set_in_bounds(max_batch=0), ["max_batch", 0]),
    "bound's feature": (set_in_bounds(max_ids_by_feature={"ghost": 3}), ["ghost"]),
}


@pytest.mark.parametrize(("edit", "naming"), INCONSISTENCIES.values(), ids=INCONSISTENCIES)
def test_manifest_that_contradicts_itself_is_refused(edit, naming):
    case = MODELS / "ebc-sum"
    model = export_fixture(case, "--max-batch", 8)
    rewrite_manifest(model, lambda manifest: None)
    succeed("verify", model)
    rewrite_manifest(model, edit)
    for command, *rest in (["verify"], ["inspect"], ["run", case / "batch.json"]):
        refuse(command, model, *rest, naming=[model, "manifest", *naming])

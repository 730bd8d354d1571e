"""The package's public names against those that were released."""

import dataclasses
import importlib
import inspect
import pickle
import re
from pathlib import Path

import pytest
import recwire
from small_model import CONFIG, WEIGHTS

RELEASED = Path(__file__).with_name("released-api.txt")
OPERATORS = {
    *("__array__", "__call__", "__dlpack__", "__dlpack_device__", "__enter__", "__exit__"),
    *("__getitem__", "__iter__"),
}
# Users construct these alone. The other classes are only given to them.
CONSTRUCTED = {"DeltaWriter", "TrackedDeltaWriter", "KeyedJaggedTensor", "KeyedTensor"}


@pytest.fixture(params=["recwire", "recwire.onnx", "recwire.torchrec"])
def package(request):
    if request.param == "recwire.torchrec":
        pytest.importorskip("torchrec", reason="it needs TorchRec: ./dev test-torchrec")
    return importlib.import_module(request.param)


def list_public(package):
    """Each public object, and each member of a class, by its full name."""
    for name in package.__all__:
        value = getattr(package, name)
        yield f"{package.__name__}.{name}", value
        if not inspect.isclass(value):
            continue
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else []
        for member in [*vars(value), *(field.name for field in fields)]:
            if not member.startswith("_") or member in OPERATORS:
                yield f"{package.__name__}.{name}.{member}", getattr(value, member, None)


def spell(name, value):
    """A function's parameters, or an exception's bases."""
    if inspect.isclass(value) and issubclass(value, Exception):
        return ", ".join(base.__name__ for base in value.__bases__)
    if inspect.isfunction(value) or inspect.ismethod(value) or name.split(".")[-1] in CONSTRUCTED:
        parameters = inspect.signature(value).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        return str(inspect.Signature(bare))[1:-1]
    return ""


def only_grew(before, after):
    """What is new comes last, and no caller has to give it."""
    old, new = (text.split(", ") if text else [] for text in (before, after))
    return new[: len(old)] == old and all("=" in word or "*" in word for word in new[len(old) :])


def test_names_and_parameters_are_only_ever_added(package):
    today = {name: spell(name, value) for name, value in list_public(package)}
    released = {
        name: text.strip()
        for name, _, text in (line.partition(":") for line in RELEASED.read_text().splitlines())
        if re.match(rf"{package.__name__}\.(?!onnx\.|torchrec\.)", name)
    }
    for name, text in released.items():
        assert name in today and only_grew(text, today[name]), f"programs use {name}: {text}"
    assert today == released, f"add what is new to {RELEASED.name}"


def test_nothing_else_looks_public(package):
    names = {name for name in dir(package) if not name.startswith("_")}
    assert names - {"onnx", "torchrec"} == set(package.__all__)
    files = {path.name for path in Path(package.__file__).parent.glob("[!_]*.py")}
    assert not files


def test_every_function_and_class_has_a_docstring(package):
    for name, value in list_public(package):
        if (callable(value) or inspect.isdatadescriptor(value)) and not name.endswith("__"):
            assert value.__doc__, name


def test_pickles_name_no_private_module(tmp_path):
    report = recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS)
    assert pickle.loads(pickle.dumps(report)) == report
    assert b"recwire._" not in pickle.dumps([report, recwire.BadIdError("id 7")])


def test_a_model_is_not_constructed():
    with pytest.raises(TypeError, match=r"recwire\.open"):
        recwire.Model()


def test_checksums_need_no_device(model_file):
    assert recwire.verify(model_file, checksums_only=True) is None
    with pytest.raises(ValueError, match="leave out device"):
        recwire.verify(model_file, "cpu", checksums_only=True)

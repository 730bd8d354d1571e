"""Arrays cross in place, in both directions, and the wrong ones raise."""

import array
import ctypes
import gc
import sys
import weakref
from functools import partial

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, LENGTHS, VALUES, WEIGHTS, batch, pooled

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# Byte offsets in DLPack's structs.
VERSIONED_FLAGS, VERSIONED_TENSOR, DEVICE_TYPE, STRIDES = 24, 32, 8, 32
IS_COPIED = 2


class Legacy:
    """A producer from before versioned capsules, with no buffer."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


class Copier(Legacy):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__(copy=True)


class Versioned:
    """A producer of versioned capsules, with no buffer. `edit` may alter the struct."""

    def __init__(self, source, edit=lambda address: None):
        self.source, self.edit = batch_of_one_key(source).values(), edit

    def __dlpack__(self, *, max_version):
        capsule = self.source.__dlpack__(max_version=max_version)
        self.edit(capsule_pointer(capsule, b"dltensor_versioned"))
        return capsule


def batch_of_one_key(values):
    return recwire.KeyedJaggedTensor(["k"], values, lengths=[len(values)])


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


def in_records(ints):
    return np.array([(value, 7) for value in ints], [("id", "i8"), ("tag", "i1")])["id"]


def misaligned(ints):
    return memoryview(b"x" + array.array("q", ints).tobytes())[1:].cast("q")


def set_no_strides(address):
    ctypes.c_void_p.from_address(address + VERSIONED_TENSOR + STRIDES).value = None


def set_int(offset, value):
    return lambda address: setattr(ctypes.c_int32.from_address(address + offset), "value", value)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda ints: array.array("i", ints),
        lambda ints: (ctypes.c_int64 * len(ints))(*ints),
        lambda ints: np.array(ints, np.int32),
        lambda ints: np.array(ints, np.int64),
        *(partial(np.array, dtype=t) for t in ["i1", "u1", "i2", "u2", "u4", "u8", ">i2", ">i8"]),
        lambda ints: np.repeat(ints, 2)[::2],
        lambda ints: np.array(ints[::-1], np.int16)[::-1],
        in_records,
        misaligned,
        lambda ints: Legacy(np.repeat(ints, 2).astype(np.uint8)[::2]),
        lambda ints: Versioned(np.array(ints), set_no_strides),
        read_only,
        lambda ints: Legacy(np.array(ints)),
        lambda ints: Versioned(np.array(ints)),
        lambda ints: Versioned(read_only(ints)),
    ],
)
def test_takes_every_kind_of_array(model, convert):
    assert pooled(model, convert(VALUES), convert(LENGTHS)) == EXPECTED


@pytest.mark.parametrize("wrap", [lambda values: values, Legacy, Versioned])
def test_inputs_are_not_copied(model, wrap):
    values = np.array(VALUES)
    bags = batch(wrap(values))
    assert np.shares_memory(np.asarray(bags.values()), values)
    values[0] = 9
    assert np.asarray(model(bags)["pooled"])[0, 0] == 12


def test_a_converted_array_may_be_refilled(model):
    values = np.array(VALUES, np.uint8)
    bags = batch(values)
    values[0] = 9
    assert np.asarray(model(bags)["pooled"])[0, 0] == 12


def test_narrow_integers_keep_their_signs():
    for dtype, value in [
        ("i1", -128),
        ("u1", 255),
        (">i2", -2),
        ("u4", 2**32 - 1),
        ("u8", 2**63 - 1),
    ]:
        copy = batch_of_one_key(np.array([value], dtype)).permute([0])
        assert memoryview(copy.values()).tolist() == [value]


@pytest.mark.parametrize("dtype", ["f2", ">f2", ">f4", "f8"])
def test_weights_are_converted_exactly(tmp_path, dtype):
    config = CONFIG | {"metadata_dict": CONFIG["metadata_dict"] | {"is_weighted": True}}
    recwire.export(config, tmp_path / "w.rwm", weights=WEIGHTS, dtype="fp16")
    weights = np.repeat(np.array([0.5, 2, -1, 0.25, 3]), 2).astype(dtype)[::2]
    got = pooled(recwire.open(tmp_path / "w.rwm"), weights=weights)
    assert got == [[4.5, 4.5, 0, 0, 0], [-3, -3, 62.5, 62.5, 62.5]]


def test_weights_that_float32_would_round_are_refused():
    with pytest.raises(ValueError, match="weights: element 1 would change from float64 to float32"):
        batch(weights=np.array([1, 0.1, 1, 1, 1]))


def test_a_copy_is_never_filled_in_place_of_its_source(model):
    lender = Versioned(np.array(VALUES), set_int(VERSIONED_FLAGS, IS_COPIED))
    for buffer in (np.zeros((2, 5), ">f4"), lender):
        with pytest.raises(ValueError, match="only as a copy"):
            model(batch(), out={"pooled": buffer})


def test_outputs_are_not_copied(model):
    output = model(batch())["pooled"]
    views = [np.asarray(output), np.asarray(output.values()), np.asarray(output["item"])]
    assert all(np.shares_memory(view, np.from_dlpack(output)) for view in views)
    assert views[2].tolist() == [[0, 0, 0], [30, 30, 30]]
    assert not np.shares_memory(np.array(output), views[0])


def test_fills_the_callers_buffers(model):
    wide = np.full((2, 8), -1, np.float32)
    output = model(batch(), out={"pooled": wide[:, 1:6]})["pooled"]
    assert wide.tolist() == [[-1, *row, -1, -1] for row in EXPECTED]
    assert np.shares_memory(np.asarray(output), wide)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ({"pooled": read_only(np.zeros((2, 5), np.float32))}, "read-only"),
        ({"pooled": np.zeros((2, 4), np.float32)}, r"must be fp32 \[2, 5\]"),
        ({"pooled": np.zeros((2, 5))}, "pooled"),
        ({"pooled": np.zeros((5, 2), np.float32).T}, "pooled"),
        ({"other": np.zeros((2, 5), np.float32)}, "the outputs are"),
    ],
)
def test_refuses_a_bad_buffer(model, out, message):
    with pytest.raises(ValueError, match=message):
        model(batch(), out=out)


@pytest.mark.parametrize(
    ("out", "message"),
    [(np.zeros((2, 5), np.float32), "out is a dict"), ({"pooled": [[0.0] * 5] * 2}, "out: a list")],
)
def test_refuses_what_it_cannot_fill(model, out, message):
    with pytest.raises(TypeError, match=message):
        model(batch(), out=out)


@pytest.mark.parametrize(
    ("values", "error"),
    [
        (np.array(VALUES, np.float32), recwire.ShapeError),
        (np.array([1 << 63] * 5, np.uint64), ValueError),
        (np.array(VALUES, bool), TypeError),
        (np.array(VALUES, object), TypeError),
        (np.array(VALUES, complex), TypeError),
        (np.array([VALUES]), recwire.ShapeError),
        (np.zeros((5, 1, 1), int), ValueError),
        (np.array(5), ValueError),
        (None, TypeError),
        ("01234", TypeError),
        ([0.5] * 5, TypeError),
        ([1 << 63] * 5, OverflowError),
    ],
)
def test_refuses_a_bad_array_by_name(values, error):
    with pytest.raises(error, match="values"):
        batch(values)


def test_refuses_an_array_on_a_gpu():
    on_gpu = Versioned(np.array(VALUES), set_int(VERSIONED_TENSOR + DEVICE_TYPE, 2))
    with pytest.raises(recwire.DeviceError, match=r"values is not in CPU memory.*\.cpu\(\)"):
        batch(on_gpu)


def test_refuses_a_capsule_from_the_future():
    with pytest.raises(TypeError, match="DLPack 1"):
        batch(Versioned(np.array(VALUES), set_int(0, 2)))


def test_a_read_only_array_stays_so():
    view = batch(read_only(VALUES))["item"].values()
    assert memoryview(view).readonly
    capsule = view.__dlpack__(max_version=(1, 0))
    flags = capsule_pointer(capsule, b"dltensor_versioned") + VERSIONED_FLAGS
    assert ctypes.c_uint64.from_address(flags).value == 1
    with pytest.raises(BufferError, match="read-only"):
        view.__dlpack__()


def test_lends_only_on_the_cpu(model):
    with pytest.raises(BufferError):
        model(batch())["pooled"].__dlpack__(dl_device=(2, 0))


def test_lends_a_copy_when_asked(model):
    block = model(batch())["pooled"]["item"]
    copy = np.from_dlpack(Copier(block))
    assert copy.tolist() == [[0, 0, 0], [30, 30, 30]]
    assert not np.shares_memory(copy, np.asarray(block))

    capsule = batch(read_only(VALUES)).values().__dlpack__(max_version=(1, 0), copy=True)
    flags = capsule_pointer(capsule, b"dltensor_versioned") + VERSIONED_FLAGS
    assert ctypes.c_uint64.from_address(flags).value == IS_COPIED


def test_a_strided_view_is_no_flat_buffer(model):
    with pytest.raises(BufferError, match="not contiguous"):
        array.array("f").frombytes(model(batch())["pooled"]["item"])


@pytest.mark.parametrize("wrap", [lambda values: values, Legacy, Versioned])
def test_a_view_keeps_its_source_for_just_long_enough(wrap):
    values = np.array(VALUES)
    alive = weakref.ref(values)
    view = np.from_dlpack(batch(wrap(values)).split([1, 1])[1].values())
    del values
    gc.collect()
    assert alive() is not None
    assert view.tolist() == [9, 19]
    del view
    assert alive() is None


def test_calls_leave_no_reference_behind(model):
    values = np.array(VALUES)
    before = sys.getrefcount(values)
    for source in (values, Legacy(values), Versioned(values)):
        model(batch(source))
        batch(source).values().__dlpack__()
        batch(source).values().__dlpack__(max_version=(1, 0))
        with pytest.raises(recwire.Error):
            batch(source, [1, 1])
    del source
    gc.collect()
    assert sys.getrefcount(values) == before


def test_arrays_that_change_between_calls_are_checked_again(model):
    lengths = np.array(LENGTHS)
    bags = batch(lengths=lengths)
    lengths[3] = 1 << 40
    with pytest.raises(recwire.Error, match="lengths"):
        model(bags)


def test_an_empty_batch(model):
    output = model(batch([], []))["pooled"]
    assert np.asarray(output).shape == np.from_dlpack(output).shape == (0, 5)

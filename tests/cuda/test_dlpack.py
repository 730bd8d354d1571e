"""The Python package with arrays on a GPU, which the driver's double and a mock library play."""

import contextlib
import gc
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import recwire
from mock_arrays import (
    CUDA,
    IS_COPIED,
    GpuArray,
    Graph,
    LegacyGpuArray,
    Reading,
    count,
    cu,
    driver,
    follow,
    new_stream,
    read,
)
from small_model import CONFIG, EXPECTED, ITEMS, LENGTHS, USERS, VALUES, WEIGHTS, batch, ebc

OFFSETS = [0, 2, 3, 3, 5]
OTHER_VALUES, OTHER_EXPECTED = [1, 1, 0, 0, 1], [[4, 4, 0, 0, 0], [1, 1, 3, 3, 3]]
BAD_VALUES = [0, 1, 10, 9, 19]
MATRIX = [[1, 2, 3], [4, 5, 6]]


@pytest.fixture(autouse=True)
def driver_finds_no_fault():
    before = count().rejections
    yield
    recwire.release_gpu_memory()
    assert count().rejections == before


@pytest.fixture
def path(tmp_path):
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS, device="cuda:0")
    return tmp_path / "m.rwm"


@pytest.fixture
def model(path):
    with recwire.open(path) as model:
        yield model


@pytest.fixture
def stream():
    return new_stream()


def on_gpu(values=VALUES, stream=1, kind=GpuArray, gpu=0):
    """A batch of which nothing else holds the arrays."""
    offsets = kind(OFFSETS, np.int32, stream, gpu)
    return batch(kind(values, np.int64, stream, gpu), None, offsets=offsets)


def floats(values, stream=1):
    return GpuArray(values, np.float32, stream)


def keyed(values):
    return recwire.KeyedTensor(["a", "b"], [1, 2], values)


@pytest.mark.parametrize("kind", [GpuArray, LegacyGpuArray])
@pytest.mark.parametrize("wait", [True, False])
def test_a_call_follows_the_producer_and_precedes_the_consumer(model, kind, wait):
    producer, caller, consumer = new_stream(), new_stream(), new_stream()
    pooled = model(on_gpu(stream=producer, kind=kind), stream=caller, wait=wait)["pooled"]
    assert pooled.__dlpack_device__() == (CUDA, 0) and pooled.values().device == "cuda:0"
    assert read(pooled["item"], consumer) == [row[2:] for row in EXPECTED]
    assert read(pooled, consumer) == EXPECTED


def test_lengths_weights_and_torchrecs_batches_are_taken(tmp_path):
    config = ebc(("users", 10, 2, "user"), ("items", 20, 3, "item"), is_weighted=True)
    recwire.export(config, tmp_path / "m.rwm", weights=WEIGHTS, device="cuda:0")
    parts = {
        "keys": ["user", "item"],
        "values": GpuArray(VALUES, np.int32),
        "lengths_or_none": GpuArray(LENGTHS),
        "weights_or_none": floats([2] * 5),
        "variable_stride_per_key": False,
    } | dict.fromkeys(["offsets_or_none", "inverse_indices_or_none", "stride_per_key"])
    theirs = SimpleNamespace(**{name: lambda part=part: part for name, part in parts.items()})
    assert (
        read(recwire.open(tmp_path / "m.rwm")(theirs)["pooled"])
        == (2 * np.array(EXPECTED)).tolist()
    )


def test_a_queued_call_neither_waits_nor_copies_nor_allocates(model, stream):
    given, out = on_gpu(stream=stream), floats(np.zeros((2, 5)), stream)
    model(given, out={"pooled": out}, stream=stream)
    before = count()
    pooled = model(given, out={"pooled": out}, stream=stream, wait=False)["pooled"]
    after = count()
    assert (after.launches, after.queued) == (before.launches + 1, before.queued + 1)
    assert (after.waits, after.allocations) == (before.waits, before.allocations)
    reading = Reading(pooled, new_stream())
    assert (reading.address, reading.finish()) == (out.address, EXPECTED)


def test_each_array_may_be_on_either_side(model, stream):
    on_host, there = np.zeros((2, 5), np.float32), floats(np.zeros((2, 5)))
    given = batch(values := GpuArray(OTHER_VALUES, stream=stream), GpuArray(LENGTHS))
    values.fill(VALUES)
    model(given, out={"pooled": on_host}, stream=stream, wait=False)
    assert on_host.tolist() == EXPECTED
    assert read(model(batch(), out={"pooled": there}, wait=False)["pooled"], stream) == EXPECTED
    assert read(model(batch(), stream=stream)["pooled"]) == EXPECTED
    assert model(batch(), wait=False)["pooled"].values().device == "cpu"

    far = on_gpu(stream=new_stream(gpu=1), gpu=1)
    assert read(model(far, stream=stream, wait=False)["pooled"]) == EXPECTED


def test_an_earlier_result_can_be_filled_again(model, stream):
    first = model(on_gpu())
    column = first["pooled"]["user"]
    model(on_gpu(OTHER_VALUES), out=first, stream=stream, wait=False)
    assert read(column, new_stream()) == [row[:2] for row in OTHER_EXPECTED]


def test_an_empty_batch_gives_an_empty_result(model):
    given = batch(GpuArray([]), GpuArray([]))
    pooled = model(given)["pooled"]
    for reading in (
        Reading(pooled),
        Reading(pooled["item"], copy=True),
        Reading(given.values(), copy=True),
    ):
        assert (reading.address, reading.values.shape[0]) == (None, 0)
    assert pickle.loads(pickle.dumps(pooled)).values().shape == (0, 5)
    assert pickle.loads(pickle.dumps(given)).values().shape == (0,)


@pytest.mark.parametrize("consumer", [None, 1, 2])
def test_the_default_streams_have_their_numbers(model, stream, consumer):
    assert read(model(on_gpu(), stream=stream, wait=False)["pooled"], consumer) == EXPECTED


def test_a_consumer_may_decline_the_ordering(model, stream):
    pooled = model(on_gpu(), stream=stream, wait=False)["pooled"]
    assert np.isnan(read(pooled, -1)).all()


@pytest.mark.parametrize(
    ("bad", "error"),
    [(0, ValueError), (-2, ValueError), (3, ValueError), (True, TypeError), ("1", TypeError)],
)
def test_what_is_no_stream_is_refused(model, bad, error):
    with pytest.raises(error, match="stream"):
        model(on_gpu())["pooled"].__dlpack__(stream=bad)
    if bad != 0:
        with pytest.raises(error, match="stream"):
            model(on_gpu(), stream=bad)


def test_a_stream_is_taken_in_each_librarys_form(model, stream):
    values = GpuArray(VALUES)
    given = batch(values, GpuArray(LENGTHS))
    for form in (
        {"cuda_stream": stream},
        {"ptr": stream},
        {"__cuda_stream__": lambda: (0, stream)},
    ):
        model(given, stream=SimpleNamespace(**form))
    model(given, stream=SimpleNamespace(cuda_stream=0))
    assert values.streams_asked[1:] == [stream, stream, stream, 1]


def test_the_callers_stream_is_that_of_the_arrays_library(model, monkeypatch):
    torch_stream, cupy_stream, entered = new_stream(), new_stream(), []

    def enter(gpu):
        entered.append(gpu)
        return contextlib.nullcontext()

    torch, cupy = (SimpleNamespace(cuda=SimpleNamespace()) for _ in range(2))
    torch.Tensor, cupy.ndarray = (type("Array", (GpuArray,), {}) for _ in range(2))
    torch.cuda.device = cupy.cuda.Device = enter
    torch.cuda.is_initialized = lambda: True
    torch.cuda.current_stream = lambda gpu: SimpleNamespace(cuda_stream=torch_stream)
    cupy.cuda.get_current_stream = lambda: SimpleNamespace(ptr=cupy_stream)
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "cupy", cupy)

    for kind, expected in ((torch.Tensor, torch_stream), (cupy.ndarray, cupy_stream)):
        values = kind(VALUES)
        model(batch(values, kind(LENGTHS)))
        assert set(values.streams_asked) == {expected}
    assert entered == [0] * 11

    # Arrays of neither library go by the one that is not on its default stream.
    for current, expected in ((torch_stream, torch_stream), (0, cupy_stream)):
        torch.cuda.current_stream = lambda gpu, ptr=current: SimpleNamespace(cuda_stream=ptr)
        model(batch(values := GpuArray(VALUES), GpuArray(LENGTHS)))
        assert set(values.streams_asked) == {expected}


def test_a_consumer_may_ask_for_a_copy_on_either_side(model, stream):
    column = model(on_gpu(), stream=stream, wait=False)["pooled"]["item"]
    expected = [row[2:] for row in EXPECTED]
    there, copy = (
        Reading(column, new_stream(), copy=False),
        Reading(column, new_stream(), copy=True),
    )
    assert (copy.flags, there.flags) == (IS_COPIED, 0) and copy.address != there.address
    assert copy.finish() == there.finish() == expected

    column = model(on_gpu(), stream=stream, wait=False)["pooled"]["item"]
    on_host = Reading(column, None, dl_device=(1, 0))
    assert (on_host.device, on_host.flags, on_host.finish()) == ((1, 0), IS_COPIED, expected)
    for options in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (CUDA, 1)}):
        with pytest.raises(BufferError, match="GPU"):
            column.__dlpack__(**options)
    assert '"dltensor"' in repr(column.__dlpack__())


def test_the_host_never_reads_a_gpus_array_in_place(model, path):
    pooled = model(on_gpu())["pooled"]
    for convert in (np.asarray, lambda tensor: np.asarray(tensor.values())):
        with pytest.raises(BufferError, match="on a GPU"):
            convert(pooled)

    given = on_gpu().permute([0, 1])
    with pytest.warns(recwire.DeviceWarning):
        on_cpu = recwire.open(path, "cpu")
    for use in (
        lambda: on_cpu(given),
        lambda: on_cpu(batch(), out={"pooled": pooled}),
        lambda: given["user"],
        lambda: given.split([1, 1]),
        lambda: recwire.KeyedJaggedTensor.concat([given]),
        lambda: recwire.permute_pooled_embs(pooled, given.offsets(), [0]),
    ):
        with pytest.raises(recwire.DeviceError, match="not in CPU memory"):
            use()


def test_arrays_that_the_gpu_cannot_read_are_refused_by_name():
    with pytest.raises(recwire.ShapeError, match="values must be int32 or int64, not int16"):
        batch(GpuArray(VALUES, np.int16), GpuArray(LENGTHS))
    with pytest.raises(recwire.DeviceError, match="lengths must be on cuda:0, not in CPU memory"):
        batch(GpuArray(VALUES), LENGTHS)
    with pytest.raises(recwire.DeviceError, match="lengths is not in CPU memory"):
        batch(VALUES, GpuArray(LENGTHS))


def test_pickles_come_back_in_cpu_memory(model, stream):
    outputs = model(on_gpu(), stream=stream, wait=False)
    given, outputs = pickle.loads(pickle.dumps((on_gpu(stream=stream), outputs)))
    assert np.asarray(outputs["pooled"]).tolist() == EXPECTED
    assert memoryview(given.values()).tolist() == VALUES


def test_a_batch_gives_views_and_is_permuted(stream):
    values = GpuArray(VALUES, stream=stream)
    given = batch(values, GpuArray(LENGTHS, stream=stream))
    assert (given.stride(), given.stride_per_key()) == (2, [2, 2])
    assert read(given.offsets(), new_stream()) == OFFSETS
    view = given.values()
    values.fill(OTHER_VALUES)
    assert read(view, new_stream()) == OTHER_VALUES

    swapped = Reading(on_gpu(stream=stream).permute([1, 0]).values(), new_stream())
    assert swapped.finish() == [9, 19, 0, 1, 2]
    with pytest.raises(recwire.DeviceError, match="only if it was given them"):
        on_gpu().lengths()


def test_inputs_and_buffers_last_until_the_gpu_has_finished(model, stream):
    arrays = GpuArray(VALUES), GpuArray(LENGTHS), floats(np.zeros((2, 5)))
    watchers = [array.is_alive for array in arrays]
    model(batch(*arrays[:2]), out={"pooled": arrays[2]}, stream=stream, wait=False)
    del arrays
    model(on_gpu(), stream=new_stream(), wait=False)
    assert all(watcher.alive for watcher in watchers)

    cu("StreamSynchronize", stream)
    model(on_gpu())
    assert not any(watcher.alive for watcher in watchers)


def test_a_dropped_result_is_not_reused_under_its_consumer(model, stream):
    reading = Reading(model(on_gpu())["pooled"], stream)
    given, addresses, before = on_gpu(OTHER_VALUES), set(), count()
    for _ in range(200):
        addresses.add(Reading(model(given)["pooled"], -1).address)
    assert reading.address in addresses and reading.finish() == EXPECTED
    assert count().allocations - before.allocations == 63


def test_kept_memory_is_given_up_when_the_gpu_is_full():
    """The GPU has 16 MiB, and the results take 2 to 6."""
    matrix = GpuArray(np.ones((1024, 512)), np.float32, gpu=2)
    for n_copies in (3, 2, 1, 3):
        recwire.permute_duplicate_pooled_embs(matrix, [0, 512], [0] * n_copies)
    with pytest.raises(recwire.OutOfMemoryError, match="cuda:2"):
        recwire.permute_duplicate_pooled_embs(matrix, [0, 512], [0] * 8)
    del matrix
    recwire.release_gpu_memory()
    assert count().bytes[2] == 0


def test_a_bad_id_is_raised_by_the_call_or_else_by_wait(model, stream):
    with pytest.raises(recwire.BadIdError, match="feature 'user', sample 1: id 10"):
        model(on_gpu(BAD_VALUES))

    model(on_gpu(BAD_VALUES), stream=stream, wait=False)
    model(on_gpu(), stream=new_stream(), wait=False)
    assert read(model(on_gpu(), stream=stream)["pooled"]) == EXPECTED
    with pytest.raises(recwire.BadIdError, match="feature 'user', sample 1: id 10"):
        model.wait()
    assert count().queued == 0
    model.wait()


def test_closing_raises_a_fault_that_nobody_waited_for(path):
    with pytest.raises(recwire.BadIdError, match="id 10"), recwire.open(path) as model:
        model(on_gpu(BAD_VALUES), wait=False)
    assert "closed" in repr(model)


def test_closing_raises_a_graphs_fault_too(path):
    model, graph, stream = recwire.open(path), Graph(), new_stream()
    given = on_gpu(BAD_VALUES, stream)
    with graph.capture(stream):
        model(given, stream=stream, wait=False)
    graph.launch(1)
    with pytest.raises(recwire.BadIdError, match="id 10"):
        model.close()
    graph.destroy()


def test_a_thread_learns_of_its_fault_although_another_waited_first(model):
    model(on_gpu(BAD_VALUES), wait=False)
    with ThreadPoolExecutor(1) as other:
        assert isinstance(other.submit(model.wait).exception(), recwire.BadIdError)
        assert other.submit(model.wait).exception() is None
    with pytest.raises(recwire.BadIdError, match="id 10"):
        model.wait()
    model.wait()


def test_skipped_ids_are_counted_once_they_are_waited_for(path):
    model = recwire.open(path, bad_ids="skip")
    model(on_gpu(BAD_VALUES))
    model(on_gpu(BAD_VALUES), wait=False)
    assert model.n_bad_ids == 1
    model.wait()
    assert model.n_bad_ids == 2


def test_threads_queue_and_wait_together(model):
    results = []

    def work(stream):
        for _ in range(10):
            results.append(read(model(on_gpu(), stream=stream, wait=False)["pooled"], stream))
            model.wait(stream)

    threads = [threading.Thread(target=work, args=[each]) for each in (1, 1, 2, new_stream())]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [EXPECTED] * 40


@pytest.mark.parametrize("wait", [True, False])
def test_any_driver_call_may_fail_and_nothing_is_freed_early(model, stream, wait):
    for nth in range(1, 1000):
        given = on_gpu(stream=stream)
        cu("StreamSynchronize", stream)
        driver.rw_double_fail_call(nth)
        with contextlib.suppress(recwire.DeviceError, recwire.OutOfMemoryError):
            recwire.regroup([model(given, stream=stream, wait=wait)["pooled"]], [["item"]])
        if driver.rw_double_fail_call(0) > 0:
            break
        del given
        recwire.release_gpu_memory()
    assert 10 < nth < 999


def test_permutations_are_queued_and_follow_their_inputs(stream):
    def given():
        return floats(MATRIX, new_stream())

    waits = count().waits
    results = [
        recwire.permute_pooled_embs(given(), [0, 1, 3], [1, 0], stream=stream),
        recwire.permute_duplicate_pooled_embs(given(), [0, 1, 3], [0, 0], stream=stream),
        *recwire.permute_multi_embedding(
            [given()], [[0, 0, 2, 1, 1], [0, 1, 0, 0, 1]], [2, 1], stream=stream
        ),
        *recwire.regroup([keyed(given())], [["b", "a", "a"]], stream=stream),
    ]
    assert count().waits == waits + 4  # the mock's uploads
    assert [read(result, new_stream()) for result in results] == [
        [[2, 3, 1], [5, 6, 4]],
        [[1, 1], [4, 4]],
        [[0, 3], [0, 6]],
        [[1], [4]],
        [[2, 3, 1, 1], [5, 6, 4, 4]],
    ]
    with pytest.raises(recwire.InvalidError):
        recwire.permute_pooled_embs(given(), [0, 1, 3], [0, 0])
    with pytest.raises(recwire.DeviceError, match="must be on cuda:0"):
        recwire.permute_multi_embedding([given(), MATRIX], [[0, 0, 0, 0, 1]], [1])
    with pytest.raises(recwire.ShapeError, match="not int8"):
        recwire.permute_pooled_embs(GpuArray(MATRIX, np.int8), [0, 3], [0])
    with pytest.raises(ValueError, match="leave out stream="):
        recwire.regroup([keyed(MATRIX)], [["a"]], stream=stream)


@pytest.mark.parametrize("boundaries", [{"offsets": OFFSETS}, {"lengths": LENGTHS}])
def test_a_graph_reads_its_batch_at_each_launch_and_reports_bad_ids(model, stream, boundaries):
    values, graph = GpuArray(VALUES, stream=stream), Graph()
    arrays = {name: GpuArray(each, stream=stream) for name, each in boundaries.items()}
    given = recwire.KeyedJaggedTensor(["user", "item"], values, **arrays)
    with graph.capture(stream):
        model(given, stream=stream, wait=False)
        pooled = model(given, stream=stream, wait=False)["pooled"]
        (items,) = recwire.regroup([pooled], [["item"]], stream=stream)

    for ids, expected in ((VALUES, EXPECTED), (OTHER_VALUES, OTHER_EXPECTED)):
        values.fill(ids)
        graph.launch(stream)
        model.wait(stream)
        assert read(items, stream) == [row[2:] for row in expected]
    values.fill(BAD_VALUES)
    graph.launch(stream)
    with pytest.raises(recwire.BadIdError, match="id 10"):
        model.wait(stream)
    graph.destroy()


def test_a_graph_keeps_all_that_it_uses_until_it_has_gone(path, stream):
    gc.collect()
    recwire.release_gpu_memory()
    n_bytes = count().bytes[0]
    model, graph, given = recwire.open(path), Graph(), on_gpu(stream=stream)
    with graph.capture(stream):
        pooled = model(given, stream=stream, wait=False)["pooled"]
        items, unused = recwire.regroup([pooled], [["item"], ["user"]], stream=stream)
    del given, pooled, unused
    model.close()
    recwire.release_gpu_memory()

    graph.launch(stream)
    graph.destroy()
    recwire.open(path).close()
    assert read(items, stream) == [row[2:] for row in EXPECTED]
    del items
    recwire.release_gpu_memory()
    assert count().bytes[0] == n_bytes


def test_a_capture_orders_arrays_from_before_it_and_from_its_other_streams(model, stream):
    earlier, side = model(on_gpu(), stream=new_stream(), wait=False)["pooled"], new_stream()
    graph = Graph()
    with graph.capture(stream):
        follow(side, stream)
        (items,) = recwire.regroup([earlier], [["item"]], stream=side)
        last = recwire.permute_pooled_embs(items, [0, 2, 3], [1], stream=stream)
    graph.launch(stream)
    assert read(last, stream) == [row[4:] for row in EXPECTED]
    graph.destroy()


def test_a_stream_that_the_producer_draws_into_a_capture_counts_as_captured(model, stream):
    given, side, graph = on_gpu(stream=stream), new_stream(), Graph()
    with graph.capture(stream):
        pooled = model(given, stream=side, wait=False)["pooled"]
        (items,) = recwire.regroup([pooled], [["item"]], stream=stream)
    del pooled
    recwire.release_gpu_memory()
    graph.launch(stream)
    assert read(items, stream) == [row[2:] for row in EXPECTED]

    # The graph has its context to itself, so every launch is still reported.
    model.wait(stream)
    given._parts.values.fill(BAD_VALUES)
    graph.launch(stream)
    assert read(model(on_gpu(), stream=stream)["pooled"], stream) == EXPECTED
    with pytest.raises(recwire.BadIdError, match="id 10"):
        model.wait(stream)
    graph.destroy()


@pytest.mark.parametrize("drop", [list.clear, lambda models: models.pop().close()])
def test_a_model_that_goes_during_a_capture_spoils_and_leaks_nothing(path, model, stream, drop):
    gc.collect()
    n_pinned, models = count().pinned_bytes, [recwire.open(path, gpu_memory=0)]
    models[0](batch(), stream=stream, wait=False)
    given, graph = on_gpu(stream=stream), Graph()
    with graph.capture(stream):
        drop(models)
        pooled = model(given, stream=stream, wait=False)["pooled"]
    assert count().pinned_bytes == n_pinned
    graph.launch(stream)
    assert read(pooled, stream) == EXPECTED
    graph.destroy()


def test_what_a_graph_cannot_capture_is_refused_and_spoils_nothing(model, stream):
    given, graph = on_gpu(stream=stream), Graph()
    dropped = [model(given) for _ in range(70)]
    with graph.capture(stream):
        dropped.clear()
        for refused, reason in (
            (lambda: model(given, stream=stream), "wait=False"),
            (lambda: model(batch(), stream=stream, wait=False), "on cuda:0"),
            (lambda: model.wait(stream), "after the graph has run"),
        ):
            with pytest.raises(recwire.DeviceError, match=reason):
                refused()
        pooled = model(given, stream=stream, wait=False)["pooled"]
    graph.launch(stream)
    assert read(pooled, stream) == EXPECTED
    graph.destroy()


@pytest.fixture
def sequences(tmp_path):
    config = ebc(("users", 10, 2, "user"), ("items", 20, 2, "item"))
    config["typename"] = config["typename"].replace("Bag", "")
    del config["metadata_dict"]["is_weighted"]
    tables = {
        "embeddings.users.weight": WEIGHTS[USERS],
        "embeddings.items.weight": WEIGHTS[ITEMS][:, :2].copy(),
    }
    recwire.export(config, tmp_path / "s.rwm", weights=tables, device="cuda:0")
    return recwire.open(tmp_path / "s.rwm")


@pytest.mark.parametrize("wait", [True, False])
@pytest.mark.parametrize("form", ["offsets", "lengths", "host"])
def test_a_sequence_has_its_rows_on_the_gpu_and_its_own_lengths(sequences, stream, form, wait):
    lengths = GpuArray(LENGTHS, np.int32, stream)
    given = {"offsets": on_gpu(), "lengths": batch(GpuArray(VALUES), lengths), "host": batch()}[
        form
    ]
    items = sequences(given, stream=stream, wait=wait)["item"]
    lengths.fill([0] * 4)
    assert read(items.values(), new_stream()) == [[10, 10], [20, 20]]
    assert memoryview(items.offsets()).tolist() == [0, 0, 2] and "bags=2" in repr(items)
    with pytest.raises(recwire.DeviceError, match="not in CPU memory"):
        items.to_padded_dense()


@pytest.mark.parametrize("wait", [True, False])
def test_a_batch_may_be_refilled_on_any_stream_after_a_wait(sequences, stream, wait):
    lengths = GpuArray(LENGTHS)
    items = sequences(batch(GpuArray(VALUES), lengths), stream=stream, wait=wait)["item"]
    sequences.wait()
    lengths.fill([0] * 4)
    cu("StreamSynchronize", lengths.stream)
    assert memoryview(items.lengths()).tolist() == [0, 2]


def test_keys_that_are_not_pooled_may_have_any_stride(model, sequences):
    def given():
        arrays = {"values": GpuArray(VALUES), "lengths": GpuArray([3, 1, 1])}
        return recwire.KeyedJaggedTensor(
            ["user", "item"], **arrays, stride_per_key_per_rank=[[1], [2]]
        )

    first = sequences(given())
    assert memoryview(first["item"].lengths()).tolist() == [1, 1]
    assert read(sequences(given(), out=first)["item"].values()) == [[10, 10], [20, 20]]
    with pytest.raises(recwire.InvalidError, match="unequal strides"):
        model(given())

    unread = recwire.KeyedJaggedTensor(
        ["other", "user", "item"],
        GpuArray(VALUES),
        lengths=GpuArray([0, *LENGTHS]),
        stride_per_key_per_rank=[[1], [2], [2]],
    )
    assert read(model(unread)["pooled"]) == EXPECTED


def test_many_sequences_wait_no_more_often_than_one(sequences):
    given, n_waits = on_gpu(), []
    for outputs in (["item"], ["item", "user"]):
        sequences(given, outputs=outputs)
        before = count().waits
        sequences(given, outputs=outputs)
        n_waits.append(count().waits - before)
    assert n_waits[0] == n_waits[1]


def test_a_sequence_is_refused_a_wrong_buffer_or_wrong_offsets(sequences):
    with pytest.raises(recwire.ShapeError, match="item"):
        sequences(on_gpu(), out={"item": floats(np.zeros((3, 2)))}, outputs=["item"])
    with pytest.raises(recwire.InvalidError):
        sequences(batch(GpuArray(VALUES), None, offsets=GpuArray([0, 2, 9, -3, 5])))


def test_a_graph_needs_a_buffer_for_a_sequence(sequences, stream):
    given, graph = on_gpu(stream=stream), Graph()
    out = {"item": floats(np.zeros((2, 2)), stream)}
    with graph.capture(stream):
        with pytest.raises(recwire.DeviceError, match=r"'item'.*needs out="):
            sequences(given, outputs=["item"], stream=stream, wait=False)
        items = sequences(given, out=out, outputs=["item"], stream=stream, wait=False)["item"]
    graph.launch(stream)
    sequences.wait(stream)
    assert read(items.values()) == [[10, 10], [20, 20]]
    assert memoryview(items.lengths()).tolist() == [0, 2]
    graph.destroy()


def test_tables_past_the_limit_are_pinned(path):
    model = recwire.open(path, gpu_memory=300)
    placement = model.describe()["placement"]
    assert [weight["is_pinned"] for weight in placement["weights"]] == [False, True]
    assert read(model(on_gpu())["pooled"]) == EXPECTED
    assert pickle.loads(pickle.dumps(model)).describe()["placement"] == placement
    assert model.describe(gpu_memory=0)["placement"]["gpu_bytes"] == 0
    assert model.describe(gpu_memory=0.9 * 333)["placement"] == placement
    for bad in (-1, 0.9, 40, float("nan"), 2**63, "1GB", True):
        with pytest.raises((TypeError, ValueError), match=r"gpu_memory .* bytes"):
            recwire.open(path, gpu_memory=bad)


def use_in_child(path, model, given, outputs):
    calls = count().calls
    sys.modules["cupy"] = SimpleNamespace()  # it must not be asked for its stream
    for use in (
        lambda: model(batch()),
        lambda: model(given, wait=False),
        model.wait,
        outputs["pooled"].__dlpack__,
        lambda: pickle.dumps(outputs),
        lambda: recwire.regroup(outputs.values(), [["item"]]),
        lambda: given.permute([0]),
        lambda: recwire.open(path),
    ):
        with pytest.raises(recwire.DeviceError, match="CUDA does not survive fork"):
            use()
    outputs.clear()
    model.close()
    assert count().calls == calls


def test_a_child_of_fork_gets_errors_and_the_parent_goes_on(path, model, stream):
    given = on_gpu().permute([0, 1])
    outputs = model(given, stream=stream, wait=False)
    child = multiprocessing.get_context("fork").Process(
        target=use_in_child, args=(path, model, given, outputs), daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0
    assert read(outputs["pooled"]) == EXPECTED

"""The Python package with the arrays of PyTorch, CuPy and JAX, on a real GPU.

The GPU bundle takes this file alone, so it imports no other test.
"""

import multiprocessing
import os
from pathlib import Path

import numpy as np
import pytest
import recwire

try:
    import torch
except ImportError:
    torch = None

pytestmark = pytest.mark.skipif(
    torch is None or not Path("/dev/nvidiactl").exists() or not torch.cuda.is_available(),
    reason="it needs an NVIDIA GPU and PyTorch for CUDA: ./dev gpu-bundle takes it to them",
)

KEYS, ROWS, DIM, BATCH = ["a", "b"], 1000, 32, 64
TABLES = np.random.default_rng(1).integers(-9, 9, (2, ROWS, DIM)).astype(np.float32)
LENGTHS = np.random.default_rng(2).integers(0, 5, 2 * BATCH).astype(np.int32)
DELAY_CYCLES = 100_000_000  # about 50 ms, which the host's next steps take far less than


def export(path, module, prefix, **fields):
    tables = [
        {"name": key, "num_embeddings": ROWS, "embedding_dim": DIM, "feature_names": [key]}
        for key in KEYS
    ]
    config = {
        "typename": f"torchrec.modules.embedding_modules.{module}",
        "metadata_dict": {"tables": tables, **fields},
    }
    weights = {f"{prefix}.{key}.weight": table for key, table in zip(KEYS, TABLES, strict=True)}
    recwire.export(config, path, weights=weights, device="cuda:0")
    return path


@pytest.fixture
def path(tmp_path):
    return export(tmp_path / "m.rwm", "EmbeddingBagCollection", "embedding_bags", is_weighted=False)


@pytest.fixture
def model(path):
    with recwire.open(path) as model:
        yield model


def make_ids(seed):
    return np.random.default_rng(seed).integers(0, ROWS, LENGTHS.sum()).astype(np.int32)


def pool(ids):
    bags = np.split(ids, np.cumsum(LENGTHS)[:-1])
    sums = np.stack([TABLES[i // BATCH][bag].sum(0) for i, bag in enumerate(bags)])
    return np.hstack(np.split(sums, 2)).tolist()


def to_cuda(array):
    return torch.from_numpy(array).cuda()


def make_batch(values, convert=to_cuda):
    return recwire.KeyedJaggedTensor(KEYS, values, lengths=convert(LENGTHS))


def make_late_batch(ids):
    """Its ids are zeros until the current stream has slept."""
    source = to_cuda(ids)
    values = torch.zeros_like(source)
    batch = make_batch(values)
    torch.cuda._sleep(DELAY_CYCLES)
    values.copy_(source)
    return batch


@pytest.mark.parametrize("gpu_memory", [None, 200_000, 0])
def test_results_equal_numpys(path, gpu_memory):
    ids = make_ids(1)
    pooled = recwire.open(path, gpu_memory=gpu_memory)(make_batch(to_cuda(ids).long()))["pooled"]
    assert torch.from_dlpack(pooled).is_cuda and torch.from_dlpack(pooled).tolist() == pool(ids)
    assert torch.from_dlpack(pooled["b"]).tolist() == [row[DIM:] for row in pool(ids)]


def test_a_buffer_is_filled_in_place(model):
    ids, wide = make_ids(2), torch.zeros(BATCH, 4 + 2 * DIM, device="cuda")
    pooled = model(make_batch(to_cuda(ids)), out={"pooled": wide[:, 4:]})["pooled"]
    assert torch.from_dlpack(pooled).data_ptr() == wide[:, 4:].data_ptr()
    assert wide[:, 4:].tolist() == pool(ids) and not wide[:, :4].any()


@pytest.mark.parametrize("is_named", [False, True])
def test_streams_are_ordered_and_dropped_inputs_last(model, is_named):
    ids, (producer, named, consumer) = make_ids(3), (torch.cuda.Stream() for _ in range(3))
    with torch.cuda.stream(producer):
        model(make_late_batch(ids))  # so that the workspace need not grow
        pooled = model(make_late_batch(ids), stream=named if is_named else None, wait=False)[
            "pooled"
        ]
        for _ in range(8):  # these would take the place of the batch, had it been freed
            torch.full([len(ids)], -1, dtype=torch.int32, device="cuda")
    with torch.cuda.stream(consumer):
        assert torch.from_dlpack(pooled).tolist() == pool(ids)
    model.wait()


def test_a_dropped_result_is_not_reused_under_its_consumer(model):
    ids, other = make_ids(4), make_batch(to_cuda(make_ids(5)))
    for _ in range(70):  # so that the later calls reuse memory
        model(other)
    result = torch.from_dlpack(model(make_batch(to_cuda(ids)))["pooled"])
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLES)
        copy = result.clone()
    del result
    for _ in range(200):
        model(other, wait=False)
    torch.cuda.synchronize()
    assert copy.tolist() == pool(ids)


def test_a_bad_id_is_an_error(model):
    ids = make_ids(6)
    ids[-1] = ROWS
    with pytest.raises(recwire.BadIdError, match=f"id {ROWS}"):
        model(make_batch(to_cuda(ids)))
    model(make_batch(to_cuda(ids)), wait=False)
    with pytest.raises(recwire.BadIdError, match=f"id {ROWS}"):
        model.wait()


@pytest.mark.parametrize("n_calls", [1, 2])
def test_a_graph_captures_calls_and_their_consumers(model, n_calls):
    """The second call has to make its context during the capture."""
    values, graph = to_cuda(make_ids(7)), torch.cuda.CUDAGraph()
    batch = make_batch(values)
    torch.from_dlpack(recwire.regroup(model(batch).values(), [KEYS])[0]).neg()
    with torch.cuda.graph(graph):
        for _ in range(n_calls):
            outputs = model(batch, wait=False)
            negated = torch.from_dlpack(recwire.regroup(outputs.values(), [KEYS])[0]).neg()
    del outputs
    recwire.release_gpu_memory()

    for seed in (8, 9):
        values.copy_(to_cuda(make_ids(seed)))
        graph.replay()
        model.wait()
        assert negated.neg().tolist() == pool(make_ids(seed))
    values[0] = -1
    graph.replay()
    with pytest.raises(recwire.BadIdError, match="id -1"):
        model.wait()


def test_a_graph_captures_a_call_on_another_stream(model):
    """PyTorch draws that stream into the capture when it lends the batch."""
    batch, graph, side = (
        make_batch(to_cuda(make_ids(7))),
        torch.cuda.CUDAGraph(),
        torch.cuda.Stream(),
    )
    with torch.cuda.graph(graph):
        negated = torch.from_dlpack(model(batch, stream=side, wait=False)["pooled"]).neg()
    recwire.release_gpu_memory()
    graph.replay()
    model.wait()
    assert negated.neg().tolist() == pool(make_ids(7))


def test_a_model_may_be_freed_during_a_capture(path):
    model, ones = recwire.open(path, gpu_memory=200_000), torch.ones(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    model(make_batch(make_ids(7), np.asarray))
    with torch.cuda.graph(graph):
        model.close()
        negated = ones.neg()
    graph.replay()
    assert negated.tolist() == [-1] * 4


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_permutations_equal_pytorchs(dtype):
    matrix = torch.arange(7 * 24, device="cuda").reshape(7, 24).to(getattr(torch, dtype))
    permuted = recwire.permute_duplicate_pooled_embs(matrix, [0, 8, 24], [1, 0, 1])
    expected = torch.cat([matrix[:, 8:], matrix[:, :8], matrix[:, 8:]], 1)
    assert torch.from_dlpack(permuted).equal(expected)
    (padded,) = recwire.permute_multi_embedding([matrix], [[0, 0, 0, 3, 24]], [27])
    assert torch.from_dlpack(padded).equal(torch.nn.functional.pad(matrix, (3, 0)))


def test_sequences_equal_numpys(tmp_path):
    model = recwire.open(export(tmp_path / "s.rwm", "EmbeddingCollection", "embeddings"))
    ids = make_ids(10)
    rows = model(make_late_batch(ids), wait=False)["b"]
    assert (
        torch.from_dlpack(rows.values()).tolist()
        == TABLES[1][ids[LENGTHS[:BATCH].sum() :]].tolist()
    )
    assert memoryview(rows.lengths()).tolist() == LENGTHS[BATCH:].tolist()


def test_torchrecs_batch_is_taken(model):
    torchrec = pytest.importorskip("torchrec", reason="it needs TorchRec")
    ids = make_ids(11)
    batch = torchrec.KeyedJaggedTensor(KEYS, to_cuda(ids), lengths=to_cuda(LENGTHS))
    assert torch.from_dlpack(model(batch)["pooled"]).tolist() == pool(ids)


def test_a_gpu_that_is_not_pytorchs_current_one(path):
    if torch.cuda.device_count() < 2:
        pytest.skip("it needs two GPUs")
    ids, move = make_ids(12), lambda array: torch.from_numpy(array).to("cuda:1")
    pooled = recwire.open(path, "cuda:1")(make_batch(move(ids), move))["pooled"]
    assert torch.from_dlpack(pooled).tolist() == pool(ids)


def test_cupys_arrays(model):
    cupy = pytest.importorskip("cupy", reason="it needs CuPy")
    ids = make_ids(13)
    with cupy.cuda.Stream(non_blocking=True):
        pooled = model(make_batch(cupy.asarray(ids), cupy.asarray), wait=False)["pooled"]
    assert cupy.from_dlpack(pooled).tolist() == pool(ids)


def test_jaxs_arrays(model):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = pytest.importorskip("jax", reason="it needs JAX")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")
    ids = make_ids(14)
    pooled = model(make_batch(jax.device_put(ids), jax.device_put), wait=False)["pooled"]
    assert jax.numpy.from_dlpack(pooled).tolist() == pool(ids)


def use_in_child(model):
    with pytest.raises(recwire.DeviceError, match="CUDA does not survive fork"):
        model(make_batch(make_ids(15), np.asarray))
    model.close()


def test_a_child_of_fork_gets_an_error(model):
    child = multiprocessing.get_context("fork").Process(
        target=use_in_child, args=[model], daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0
    ids = make_ids(15)
    assert torch.from_dlpack(model(make_batch(to_cuda(ids)))["pooled"]).tolist() == pool(ids)

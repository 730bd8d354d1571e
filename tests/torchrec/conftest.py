import pytest
import recwire.onnx
import torch
from live import Ranker, randomise

torch.set_num_threads(1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.rwm"


@pytest.fixture
def ranker():
    return randomise(Ranker())


@pytest.fixture(scope="session")
def operator():
    try:
        return recwire.onnx.get_library_path()
    except recwire.UnsupportedError as error:
        pytest.skip(str(error))

import numpy as np
import pytest
import recwire
from small_model import CONFIG, WEIGHTS


@pytest.fixture
def model_file(tmp_path):
    recwire.export(CONFIG, tmp_path / "m.rwm", weights=WEIGHTS)
    return tmp_path / "m.rwm"


@pytest.fixture
def model(model_file):
    with recwire.open(model_file) as model:
        yield model


@pytest.fixture
def random():
    return np.random.default_rng(7)

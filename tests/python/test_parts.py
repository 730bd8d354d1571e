"""The two parts of a split model, and a model whose tables a server holds."""

import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import recwire
from small_model import CONFIG, EXPECTED, USERS, WEIGHTS, batch, command, pooled


@pytest.fixture
def parts(model_file):
    compute, remote = model_file.with_name("c.rwm"), model_file.with_name("r.rwm")
    recwire.split(model_file, compute=compute, remote=remote)
    return compute, remote


@pytest.fixture
def server(parts):
    serve = command("serve", parts[1], "--listen", "127.0.0.1:0")
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
        process.address = process.stdout.readline().split()[-1]
        yield process
        process.kill()


def test_the_compute_part_can_be_inspected_but_not_run(parts, model):
    compute, _ = parts
    assert recwire.verify(compute) is None
    with recwire.open(compute, "meta") as part:
        assert part.describe()["part"] == "compute"
        assert (part.config, part.output_names) == (model.config, model.output_names)
    with pytest.raises(recwire.NotFoundError, match=r"compute part .* has no tables"):
        recwire.open(compute)


def test_the_remote_part_gives_its_blocks_and_its_weights(parts):
    _, remote = parts
    assert recwire.verify(remote) is None
    with recwire.open(remote) as part:
        blocks = part(batch())
        assert next(iter(blocks)) == f"user@{USERS}"
        assert np.hstack([np.from_dlpack(block) for block in blocks.values()]).tolist() == EXPECTED
        assert np.from_dlpack(part.read_rows(USERS)).tolist() == WEIGHTS[USERS].tolist()


def test_split_writes_what_the_command_does(model_file, parts):
    theirs = [part.with_suffix(".command") for part in parts]
    split = command("split", model_file, "--compute", theirs[0], "--remote", theirs[1])
    subprocess.run(split, check=True)
    assert [part.read_bytes() for part in parts] == [part.read_bytes() for part in theirs]


@pytest.mark.parametrize(
    ("compute", "remote", "error", "message"),
    [
        ("m.rwm", "r.rwm", recwire.InvalidError, "would replace the whole model"),
        ("c.rwm", "link.rwm", recwire.InvalidError, "would replace the whole model"),
        ("c.rwm", "c.rwm", recwire.InvalidError, "a file each"),
        ("c.rwm", "notes.py", recwire.FileError, "not a model file"),
        ("c.rwm", "r.rwm", KeyboardInterrupt, "stop"),
    ],
)
def test_a_split_that_fails_changes_no_file(model_file, tmp_path, compute, remote, error, message):
    def interrupt(done, total):
        raise KeyboardInterrupt("stop")

    (tmp_path / "link.rwm").symlink_to(model_file)
    shutil.copy(__file__, tmp_path / "notes.py")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(error, match=message):
        recwire.split(
            model_file, compute=tmp_path / compute, remote=tmp_path / remote, progress=interrupt
        )
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_remote_model_takes_certificates(parts, tmp_path):
    subprocess.run(
        [Path(__file__).parents[1] / "support/make-certificates.sh", tmp_path], check=True
    )

    def files_of(name):
        names = {"tls_cert": f"{name}.pem", "tls_key": f"{name}.key", "tls_ca": "ca.pem"}
        return {option: tmp_path / file for option, file in names.items()}

    flags = [f"--{option.replace('_', '-')}={file}" for option, file in files_of("server").items()]
    serve = command("serve", parts[1], "--listen", ":0", *flags)
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            model = recwire.open(parts[0], remote=address, **files_of("client"))
            assert pooled(pickle.loads(pickle.dumps(model))) == EXPECTED
            with pytest.raises(recwire.InvalidError, match="certificate required"):
                recwire.open(parts[0], remote=address, tls_ca=tmp_path / "ca.pem")
        finally:
            process.kill()
    with pytest.raises(ValueError, match="tls_cert= needs remote="):
        recwire.open(parts[0], **files_of("client"))


def test_a_remote_model_acts_as_the_whole_one(model_file, parts, server):
    for path in (parts[0], model_file):
        with recwire.open(path, remote=server.address) as model:
            assert pooled(model) == EXPECTED
            with pytest.raises(recwire.BadIdError, match="'user'"):
                pooled(model, [10, 1, 2, 9, 19])
    with recwire.open(parts[0], remote=server.address, bad_ids="skip") as model:
        assert pooled(model, [10, 1, 2, 9, 19])[0][:2] == [2, 2]
        assert model.n_bad_ids == 1
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(pooled, [model]).get(60) == EXPECTED


def test_a_server_of_another_model_is_refused(server, tmp_path):
    recwire.export(CONFIG, tmp_path / "other.rwm", init_seed=1)
    with pytest.raises(recwire.InvalidError, match="mismatched pair"):
        recwire.open(tmp_path / "other.rwm", remote=server.address)


def test_a_call_may_time_out_and_the_next_one_succeed(parts, server):
    with recwire.open(parts[0], remote=server.address, timeout=1) as model:
        server.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, server.pid, os.WSTOPPED)
        with pytest.raises(TimeoutError, match="1 s") as caught:
            pooled(model)
        assert caught.type is recwire.RemoteTimeoutError
        server.send_signal(signal.SIGCONT)
        assert pooled(model) == EXPECTED


def test_options_that_do_not_go_with_a_server(model_file, server):
    for options, message in [
        ({"timeout": 1}, "needs remote="),
        ({"remote": server.address, "timeout": 0}, "from 0.001"),
        ({"remote": server.address, "timeout": float("nan")}, "from 0.001"),
        ({"remote": server.address, "device": "cuda"}, "the server's"),
        ({"remote": server.address, "load": "prefault"}, "the server's"),
    ]:
        with pytest.raises(ValueError, match=message):
            recwire.open(model_file, **options)


def test_a_part_does_not_pass_for_the_model_that_was_pickled(model, model_file, parts):
    pickled = pickle.dumps(model)
    parts[1].replace(model_file)
    with pytest.raises(recwire.InvalidError, match="no longer holds"):
        pickle.loads(pickled)

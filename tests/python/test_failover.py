"""Three shards of two replicas each, which are killed, drained, frozen and started again.

Deltas arrive meanwhile. Each adds 1 to every value, so an answer shows the revision of every row.
"""

import concurrent.futures
import contextlib
import os
import pickle
import random
import signal
import socket
import subprocess
import threading
import time

import numpy as np
import pytest
import recwire
from small_model import command, ebc

ROWS = {"by_row": 300, "by_column": 40, "whole": 50, "everywhere": 7}
DIM = 12
PATIENCE = 60  # seconds; only a failing test waits that long
SEED = os.environ.get("RECWIRE_TEST_SEED", "fleet")


def table(name, sharding, *shards):
    size = {"name": f"embedding_bags.{name}.weight", "rows": ROWS[name], "dim": DIM}
    return size | {"sharding": sharding, "shards": list(shards)}


PLAN = {
    "ranks": 3,
    "tables": [
        table("by_row", "row", *({"rank": i, "rows": [100 * i, 100 * i + 100]} for i in range(3))),
        table(
            "by_column", "column", {"rank": 2, "columns": [0, 4]}, {"rank": 0, "columns": [4, 12]}
        ),
        table("whole", "table", {"rank": 1}),
        table("everywhere", "replicated"),
    ],
}


class Server:
    """It keeps its port while it is down, so that no other program can take it."""

    def __init__(self, path):
        self.path = path
        self.port = socket.socket()
        self.port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.port.getsockname()[1]}"
        self.start()

    def start(self):
        serve = command(
            "serve", self.path, "--listen", self.address, "--deltas", self.path.with_name("deltas")
        )
        self.process = subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout.readline().startswith(b"listening")

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait(PATIENCE)
        self.process.stdout.close()

    def close(self):
        self.end()
        self.port.close()


class Fleet:
    """Its weights are small integers, so every order of adding gives the same sums."""

    def __init__(self, folder, cleanup):
        generator = np.random.default_rng(1)
        self.tables = [np.float32(generator.integers(-99, 99, (n, DIM))) for n in ROWS.values()]
        self.folder, self.compute, self.revision = folder, folder / "compute.rwm", 0
        recwire.split(self.export(), plan=PLAN, compute=self.compute, remote=folder / "r.rwm")
        (folder / "deltas").mkdir()

        def start(rank):
            return cleanup.enter_context(contextlib.closing(Server(folder / f"r-{rank}.rwm")))

        self.shards = [[start(rank), start(rank)] for rank in range(3)]

    def export(self):
        config = ebc(*((name, rows, DIM, name) for name, rows in ROWS.items()))
        pairs = zip(PLAN["tables"], self.tables, strict=True)
        weights = {table["name"]: rows + self.revision for table, rows in pairs}
        recwire.export(config, path := self.folder / f"{self.revision}.rwm", weights=weights)
        return path

    def update(self):
        old = self.folder / f"{self.revision}.rwm"
        self.revision += 1
        delta = self.folder / f"deltas/{self.revision}.rwm"
        subprocess.run(command("delta", old, self.export(), "-o", delta), check=True)

    def open(self, timeout=PATIENCE):
        remote = [[server.address for server in shard] for shard in self.shards]
        return recwire.open(self.compute, remote=remote, timeout=timeout)

    def check(self, model, generator):
        ids = [generator.integers(rows, size=(4, 3)) for rows in ROWS.values()]
        batch = recwire.KeyedJaggedTensor(
            keys=list(ROWS), values=np.concatenate(ids, axis=None), lengths=[3] * 4 * len(ROWS)
        )
        sums = [rows[bags].sum(axis=1) for rows, bags in zip(self.tables, ids, strict=True)]
        (revision,) = np.unique((np.from_dlpack(model(batch)["pooled"]) - np.hstack(sums)) / 3)
        assert revision in range(self.revision + 1)
        return revision


@pytest.fixture
def fleet(tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Fleet(tmp_path, cleanup)


def test_no_request_fails_or_is_wrong_as_servers_come_and_go(fleet):
    chance, is_over, calls = random.Random(SEED), threading.Event(), [0] * 3

    def keep_calling(index):
        generator = np.random.default_rng(index)
        while not is_over.is_set():
            fleet.check(model, generator)
            calls[index] += 1

    def await_calls():
        enough = [count + 2 for count in calls]
        while any(count < least for count, least in zip(calls, enough, strict=True)):
            for ended in concurrent.futures.wait(callers, 0.002).done:
                ended.result()

    with fleet.open() as model, concurrent.futures.ThreadPoolExecutor() as threads:
        callers = [threads.submit(keep_calling, index) for index in range(len(calls))]
        try:
            for _ in range(8):
                victims = [
                    chance.choice(s) for s in chance.sample(fleet.shards, chance.randint(1, 3))
                ]
                for victim in victims:
                    how = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, None])
                    victim.freeze() if how is None else victim.end(how)
                fleet.update()
                await_calls()
                for victim in victims:
                    victim.end()
                    victim.start()
            deadline = time.monotonic() + PATIENCE
            while fleet.check(model, np.random.default_rng(0)) != fleet.revision:
                assert time.monotonic() < deadline
        finally:
            is_over.set()
        for caller in callers:
            caller.result()


def test_a_call_waits_for_a_shard_whose_replicas_are_all_down(fleet):
    generator = np.random.default_rng(0)
    with fleet.open() as model, fleet.open(timeout=0.2) as hasty:
        for server in fleet.shards[1]:
            server.end()
        with pytest.raises(recwire.RemoteTimeoutError) as caught:
            fleet.check(hasty, generator)
        assert all(
            f"{s.address}: lookup: cannot connect" in str(caught.value) for s in fleet.shards[1]
        )

        with concurrent.futures.ThreadPoolExecutor() as threads:
            call = threads.submit(fleet.check, model, generator)
            time.sleep(0.05)
            fleet.shards[1][0].start()
            call.result()


def test_one_replica_of_each_shard_is_enough_to_open(fleet):
    down = fleet.shards[2][0]
    down.end()
    with pytest.warns(RuntimeWarning, match=f"{down.address}: .* cannot connect"):
        model = fleet.open()
    fleet.check(model, np.random.default_rng(0))
    down.start()
    fleet.check(pickle.loads(pickle.dumps(model)), np.random.default_rng(0))

    for server in fleet.shards[0]:
        server.end()
    with pytest.raises(recwire.FileError, match="cannot connect"):
        fleet.open()

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import ROOT, write

import harness


def _counts(report):
    assert not report.failures
    return {(result["name"], result["seed"]): result["counts"] for result in report.results}


def test_local_processes_give_the_serial_counts():
    parallel, serial = (
        harness.compare("sample", "dictionary", split="holdout", jobs=n, fresh=True) for n in (2, 1)
    )
    assert _counts(parallel) == _counts(serial)


def test_a_sweep_on_a_cluster_survives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    # The first worker to take a job hangs in it, so that it is sure to die with work in hand.
    hangs = f"""
import os, time

class Hangs(PreviousWord):
    def fit(self, documents):
        try:
            os.symlink(str(os.getppid()), {str(tmp_path / "victim")!r})
            time.sleep(120)
        except FileExistsError:
            super().fit(documents)
"""
    system = f"{write(tmp_path / 'hangs.py', (ROOT / 'examples/previous_word.py').read_text() + hangs)}:Hangs"
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
    ) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        # A worker sees neither our corpora nor our cache.
        private = [
            os.environ | {"RELBOARD_RUNS": f"worker-{n}", "RELBOARD_DATA": "nowhere"} for n in range(2)
        ]
        workers = {
            p.pid: p
            for p in (subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) for env in private)
        }
        try:
            with ThreadPoolExecutor() as pool:
                sweep = pool.submit(
                    harness.compare,
                    "sample",
                    system,
                    seeds=3,
                    split="holdout",
                    scheduler=cluster.scheduler_address,
                )
                deadline = time.monotonic() + 90
                while not Path("victim").is_symlink() and not sweep.done() and time.monotonic() < deadline:
                    time.sleep(0.05)
                workers[int(Path("victim").readlink().name)].kill()
                on_cluster = sweep.result(timeout=120)
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()
    assert _counts(on_cluster) == _counts(
        harness.compare("sample", system, seeds=3, split="holdout", fresh=True)
    )
    assert len(_counts(on_cluster)) == 3


def test_a_cluster_without_workers_says_so(caplog):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    local = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
    with local as cluster, ThreadPoolExecutor() as pool:
        sweep = pool.submit(harness.run, "sample", "dictionary", scheduler=cluster.scheduler_address)
        deadline = time.monotonic() + 30
        while "has no workers" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.05)
        cluster.scale(1)
        assert _counts(sweep.result(timeout=60))
    assert "has no workers" in caplog.text

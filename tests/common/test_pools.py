"""Runs whose workers or scheduler die, all on this computer."""

import os
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from mscfast import InputError
from mscfast.common import resources
from mscfast.common.checkpoint import open_checkpoint
from mscfast.common.runner import cluster_executor, run_units
from mscfast.common.threads import worker_count

FATAL = "import os; os._exit(9)"


def run(units, executor, path=None, work=exec, **options):
    with open_checkpoint(path) as checkpoint:
        return list(run_units(work, units, checkpoint, executor=executor, **options))


def local_cluster(**options):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(host="127.0.0.1", protocol="tcp://", dashboard_address=None, **options)


def test_a_unit_that_kills_its_process_gets_an_error_and_the_others_their_results(tmp_path):
    units = ["1", FATAL, "2", "3", "4", "5"]
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
        pytest.raises(InputError, match=r"_exit.*died"),
    ):
        run(units, pool, tmp_path / "c")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        results = run(units, pool, tmp_path / "c", lost=lambda _unit, reason: reason)
    assert [bool(result) for result in results] == [unit == FATAL for unit in units]


def test_processes_that_cannot_start_are_no_units_fault():
    pool = ProcessPoolExecutor(1, get_context("spawn"), os._exit, (9,))
    with pool, pytest.raises(InputError, match="executor stopped"):
        run(["1", "2"], pool, lost=lambda _unit, reason: reason)


def test_a_unit_that_kills_its_dask_worker_does_not_take_the_others_with_it():
    pytest.importorskip("distributed")  # loads its settings
    dask, units = pytest.importorskip("dask"), ["1", FATAL, "2", "3"]
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(n_workers=1, threads_per_worker=2) as cluster,
        cluster_executor(cluster.scheduler_address) as executor,
    ):
        results = run(units, executor, lost=lambda _unit, reason: reason)
    assert [bool(result) for result in results] == [unit == FATAL for unit in units]


def test_a_cluster_without_workers_is_named_at_once_and_given_up(monkeypatch, caplog):
    monkeypatch.setenv("MSCFAST_WORKER_WAIT", "0")
    with (
        local_cluster(n_workers=0) as cluster,
        cluster_executor(cluster.scheduler_address) as executor,
        pytest.raises(InputError, match="has had no workers"),
    ):
        run(["1"], executor)
    assert "has no workers" in caplog.text


def test_a_lost_scheduler_is_an_input_error():
    with local_cluster(n_workers=0) as cluster:
        closing = threading.Timer(0.2, cluster.close)
        with cluster_executor(cluster.scheduler_address) as executor:
            closing.start()
            with pytest.raises(InputError, match=r"scheduler at tcp://127.*lost"):
                run(["1"], executor)
        closing.join()


def test_a_dask_workers_memory_limit_is_seen_by_its_tasks():
    with (
        local_cluster(n_workers=1, processes=False, memory_limit=3e9) as cluster,
        cluster_executor(cluster.scheduler_address) as executor,
    ):
        [(limit, free)] = run(
            [0], executor, work=lambda _: [resources.memory_limit(), resources.available_memory()]
        )
    assert free < limit <= 3e9


@pytest.mark.parametrize(
    ("membership", "files", "cpus", "memory"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3, float("inf")),
        ("0::/", {"cpu.max": "50000 100000", "memory.max": "1000"}, 1, 1000),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, float("inf")),
        (
            "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "400000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "cpu,cpuacct/docker/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/docker/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "2000",
            },
            4,
            2000,
        ),
    ],
)
def test_a_containers_limits_are_honoured(tmp_path, monkeypatch, membership, files, cpus, memory):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_GROUPS", tmp_path)
    for cached in ("_cpu_quota", "_group_memory"):
        monkeypatch.setattr(resources, cached, getattr(resources, cached).__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _process: range(64), raising=False)
    assert (worker_count(None), resources.memory_limit()) == (cpus, memory)

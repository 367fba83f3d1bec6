"""No acknowledged answer is lost or counted twice. benchmarks/simulations/collect_kills.py kills 20 times."""

import asyncio
import sys

import httpx
import psutil
import pytest

from mscfast.data.collected import read_study
from tests.collect.load import Load, more_answers, rate_through_kills, stored_answers, until
from tests.collect.serving import make_pictures, serving


def test_kills_and_repeated_requests(tmp_path):
    load = rate_through_kills(make_pictures(tmp_path / "set", 25), tmp_path / "study", kills=2, raters=20)
    assert load.statuses["no connection"]
    assert stored_answers(tmp_path / "study") == load.acknowledged


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_full_disk_holds_raters_up_until_there_is_room(tmp_path):
    folder = tmp_path / "study"
    with serving(make_pictures(tmp_path / "set", 25), "-o", folder, "--training", 0) as server:
        load, process = Load(server.port, 10), psutil.Process(server.process.pid)

        async def director():
            await more_answers(load, 30)
            room = process.rlimit(psutil.RLIMIT_FSIZE)
            process.rlimit(
                psutil.RLIMIT_FSIZE, ((folder / "study.sqlite-wal").stat().st_size + 50_000, room[1])
            )
            await until(lambda: load.statuses[503] > 30)
            assert load.acknowledged.items() <= stored_answers(folder).items()
            assert "Is the disk full?" in httpx.get(server.researcher, trust_env=False).text
            process.rlimit(psutil.RLIMIT_FSIZE, room)
            await more_answers(load, 30)

        asyncio.run(load.run(director()))
    assert stored_answers(folder) == load.acknowledged
    assert server.said.count("Cannot save answers") == 1
    assert "Traceback" not in server.said
    assert len(read_study(folder)) == len(load.acknowledged)
    assert [file.name for file in folder.glob("study.sqlite*")] == ["study.sqlite"]

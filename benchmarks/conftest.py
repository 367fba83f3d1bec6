import os

import pytest

from tests.conftest import data  # noqa: F401  (a fixture)

long_running = pytest.mark.skipif(
    os.environ.get("MSCFAST_LONG_BENCHMARKS") != "1", reason="takes minutes: set MSCFAST_LONG_BENCHMARKS=1"
)


@pytest.fixture
def timed(benchmark):
    """Time one side of a job, for the table that ``python -m benchmarks`` prints.

    job: the row's name. Every side of a job is compared with its side "mscfast".
    target: on another side, the least ratio of its time to ours.
    limit: on our side, the most seconds.
    case: one of several inputs or settings of the job; times are geometric means over the cases.
    scale: how many times larger the job is than what ``function`` does; the table says so.
    note: accuracy or memory, as text or as a function of what ``function`` returned.
    seconds: for a peer in another process, reads the peer's own timing from what ``function`` returned.
    """

    def run(
        job, side, function, *, rounds=5, target=None, limit=None, case="", scale=1, note="", seconds=None
    ):
        benchmark.group = f"{job} {case}".strip()
        result = benchmark.pedantic(function, rounds=rounds, warmup_rounds=int(rounds > 1))
        benchmark.extra_info.update(
            job=job,
            side=side,
            case=str(case),
            target=target,
            limit=limit,
            scale=scale,
            seconds=scale * (seconds(result) if seconds else benchmark.stats.stats.median),
            note=note(result) if callable(note) else note,
        )
        return result

    return run

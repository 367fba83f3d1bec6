"""What the analyses share: their settings, their progress, and how one declines."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypedDict

from mscfast.common.checks import one_of, real_number, whole_number
from mscfast.common.errors import InputError
from mscfast.common.runner import Progress

LEAST_IMAGES = 10
"""A set with fewer is not resampled."""


class UnsupportedError(Exception):
    """The data cannot support an analysis. The message says why."""


class Resampling(TypedDict):
    """Arguments that every bootstrap of one study has in common."""

    n_resamples: int
    confidence: float
    workers: int | None


@dataclass(frozen=True)
class Settings:
    """The checked options of `validate_dataset`."""

    n_resamples: int
    confidence: float
    resample: str
    bins: int
    min_count: int
    per_bin: int | None
    low_score: float | None
    seed: int

    def __post_init__(self) -> None:
        whole_number("n_resamples", self.n_resamples)
        if not 0 < real_number("confidence", self.confidence) < 1:
            raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {self.confidence!r}.")
        one_of("resample", self.resample, ("scenes", "images"))
        whole_number("bins", self.bins, 2, 1000)
        whole_number("min_count", self.min_count)
        if self.per_bin is not None:
            whole_number("per_bin", self.per_bin)
        if self.low_score is not None:
            real_number("low_score", self.low_score)


class Run:
    """The threads and the progress of a study whose bootstraps have these sizes, in rows."""

    def __init__(
        self, settings: Settings, workers: int | None, progress: Progress | None, sizes: Iterable[int]
    ) -> None:
        self.settings = settings
        self.resampling = Resampling(
            n_resamples=settings.n_resamples, confidence=settings.confidence, workers=workers
        )
        self._progress = progress or (lambda _done, _total: None)
        self._total = sum(sizes)
        self._started = 0

    def stage(self, size: int) -> Progress:
        """Return the callback of the next bootstrap. The whole is counted in percent."""
        before, self._started = self._started, self._started + size
        return lambda done, total: self._progress(
            int(100 * (before + size * done / total) / self._total), 100
        )

    def finish(self) -> None:
        """Count the bootstraps that the data did not support as done."""
        self._progress(100, 100)

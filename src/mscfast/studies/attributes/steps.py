"""A study's progress, counted in fits of a whole model so that the time left is known from the start."""

from collections.abc import Callable
from dataclasses import dataclass

from mscfast.common.runner import Progress
from mscfast.selection import CrossFit, Nested
from mscfast.selection.nested import Tally


def fits_in(models: CrossFit, nested: Nested) -> float:
    """Return how many of the nested analysis's fits a cross-fit is worth."""
    trees = getattr(nested.learner.estimator, "n_estimators", 1)
    own = models.settings.get("n_estimators", trees)
    return float(models.n_models * min(1, own / trees))


@dataclass
class Steps:
    """Reports how many of ``total`` fits are done. Each stage of the study counts within its own part."""

    total: float
    report: Progress | None
    done: float = 0

    def _show(self, done: float) -> None:
        if self.report:
            self.report(min(round(done), round(self.total)), round(self.total))

    def of_units(self, fits: float, tally: Tally) -> Progress:
        """Return the progress of `run_units`, for a stage of so many fits, some of which ``tally`` sees."""
        start, counted = self.done, tally.fits
        self.done += fits
        return lambda done, total: self._show(
            start + max(fits * done / total, min(0.99 * fits, tally.fits - counted))
        )

    def of_models(self, fits: float, models: CrossFit) -> Callable[[int], None]:
        """Return the ``on_fitted`` of a cross-fit that is worth so many fits."""
        return lambda count: self.advance(fits * count / models.n_models)

    def advance(self, fits: float) -> None:
        """Count so many more fits as done."""
        self.done += fits
        self._show(self.done)

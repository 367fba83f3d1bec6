"""The result of a validation."""

from dataclasses import dataclass

import pandas as pd

from mscfast.common.display import Displayed
from mscfast.studies.validation.balance import Balance
from mscfast.studies.validation.balanced import BalancedSampling
from mscfast.studies.validation.correlations import Correlations
from mscfast.studies.validation.manipulations import Manipulations
from mscfast.studies.validation.sets import RatedSet, Sample
from mscfast.studies.validation.settings import LEAST_IMAGES, Settings
from mscfast.studies.validation.stereotypy import Stereotypy

_FEW_BEYOND = 5
_BALANCE_COVERS_FROM = 5_000


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Displayed):
    """The result of `validate_dataset`. `mscfast.report.validation.write_validation` makes its report.

    Attributes
    ----------
    balance, manipulations, correlations, balanced_sampling, stereotypy
        The five analyses, each with its ``table`` and ``findings``. One that the data cannot support is None.
    skipped : dict
        Why, for each analysis that is None.
    samples : list
        The sets that were compared, the whole main one first.
    scale : (float, float)
        The main set's range of scores, onto which the others are mapped.
    settings : Settings
    simulated : bool
    """

    balance: Balance
    manipulations: Manipulations | None
    correlations: Correlations | None
    balanced_sampling: BalancedSampling | None
    stereotypy: Stereotypy | None
    skipped: dict[str, str]
    samples: list[Sample]
    scale: tuple[float, float]
    settings: Settings
    simulated: bool

    @property
    def sources(self) -> list[RatedSet]:
        """The main set, and then the comparison sets."""
        return list(dict.fromkeys(sample.source for sample in self.samples))

    @property
    def title(self) -> str:
        """A heading, which says so if the data are simulated."""
        return f"Validation of {self.sources[0].name}" + (" (simulated data)" if self.simulated else "")

    @property
    def sets(self) -> pd.DataFrame:
        """Each set's size, scoring method and unit of resampling."""
        return pd.DataFrame(
            {
                "set": sample.label,
                "images": len(sample.scores),
                "with_properties": sample.n_measured,
                "scenes": sample.source.table["scene"][sample.members].nunique(),
                "mean_score": sample.scores.mean(),
                "method": sample.source.scores.method,
                "resampled": "scenes" if sample.source.by_scene else "images",
            }
            for sample in self.samples
        )

    @property
    def unmatched(self) -> pd.DataFrame:
        """The images that are in only one of a set's two tables."""
        rows = [
            (rated.name, name, why)
            for rated in self.sources
            for why, names in rated.unmatched.items()
            for name in names
        ]
        return pd.DataFrame(rows, columns=["set", "image", "reason"])

    @property
    def findings(self) -> list[str]:
        """What was found, in plain sentences."""
        main = self.sources[0]
        counts = main.table["category"].value_counts()
        kinds = ", ".join(f"{count:,} {category}" for category, count in counts.items())
        size = f"{main.name} has {len(main.table):,} rated images" + (
            f": {kinds}." if len(counts) > 1 else "."
        )
        if unrated := len(main.unmatched.get("no score", [])):
            rated = self.samples[0].n_measured
            size += f" Of the {rated + unrated:,} images with properties, {rated:,} are rated."
        warning = (
            ["The data are simulated: nothing here is a finding about people."] if self.simulated else []
        )
        analyses = (
            self.balance,
            self.manipulations,
            self.correlations,
            self.balanced_sampling,
            self.stereotypy,
        )
        return [
            *warning,
            size,
            *(finding for analysis in analyses if analysis for finding in analysis.findings),
        ]

    @property
    def notes(self) -> list[str]:
        """What was left out or assumed, and why."""
        notes = [
            f"{name.replace('_', ' ').capitalize()}: left out, since {why}."
            for name, why in self.skipped.items()
        ]
        notes += [f"{rated.name}: {note}" for rated in self.sources for note in rated.notes]
        if self.correlations:
            notes += [
                f"{sample.label} has no correlations, since fewer than {LEAST_IMAGES} of its images have "
                "properties."
                for sample in self.samples
                if sample.label not in self.correlations.bootstraps
            ]
            table = self.correlations.table.dropna(subset="rho")
            if undefined := table["n_undefined"].sum():
                notes.append(
                    f"{undefined:,} resampled correlations had a constant column, and were left out."
                )
        return notes

    @property
    def cautions(self) -> list[str]:
        """Where the intervals are less than they seem."""
        cautions = []
        if any(len(sample.scores) < _BALANCE_COVERS_FROM for sample in self.samples):
            cautions.append(
                f"Below about {_BALANCE_COVERS_FROM:,} images both balance statistics are biased upward, "
                "the more so the smaller the set, and their intervals are approximate."
            )
        if self.correlations and self.correlations.table.dropna(subset="rho")["n_beyond"].min() < _FEW_BEYOND:
            cautions.append(
                f"Fewer than {_FEW_BEYOND} resamples lie beyond each end of the correlations' intervals, so "
                "the ends are rough. Draw more resamples."
            )
        return cautions

    def _display(self) -> list[str | pd.DataFrame]:
        return [
            self.title,
            self.sets.set_index("set"),
            *(f"- {line}" for line in (*self.findings, *self.cautions, *self.notes)),
        ]

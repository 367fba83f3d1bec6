"""`model_ratings`: from rating files and a formula to a checked model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mscfast.common.checks import whole_number
from mscfast.common.display import Plotted, Worded
from mscfast.common.errors import InputError, suggestion
from mscfast.common.options import spelled
from mscfast.common.seeds import Seed
from mscfast.data import Layout, Trials, join_pictures
from mscfast.data.trials import CORE_COLUMNS
from mscfast.mixed import MixedModel, ModelBootstrap, fit_mixed, parametric_bootstrap
from mscfast.mixed.formula import Formula, parse, quoted
from mscfast.mixed.options import ModelOptions
from mscfast.qip import read_qips
from mscfast.ratings import RatingSource, read_trials
from mscfast.studies.model.checks import Checks, check_model
from mscfast.studies.model.effects import Effect, comparisons, effects
from mscfast.tables import TableLike, read_table


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class ModelStudy(Plotted, Worded):
    """The result of `model_ratings`. Its table and its figure are the fixed effects.

    Attributes
    ----------
    model : MixedModel
    terms : DataFrame
        The F test and the variance inflation factor of each term.
    effects : list of Effect
        The model's means along each predictor, and along each set of them that interact.
    pairs : DataFrame
        The differences between the levels of each factor, with Tukey's adjustment.
    checks : Checks
        The residuals' shape, and the random terms that the formula may lack.
    bootstrap : ModelBootstrap or None
    trials : Trials
    notes : list of str
        What was assumed or left out in reading.
    settings, inputs : dict
        The options that were used, and the SHA-256 of each file.
    paths : tuple of Path
    simulated : bool
    """

    model: MixedModel
    terms: pd.DataFrame
    effects: list[Effect]
    pairs: pd.DataFrame
    checks: Checks
    bootstrap: ModelBootstrap | None
    trials: Trials
    notes: list[str]
    settings: dict[str, object]
    inputs: dict[str, str]
    paths: tuple[Path, ...]
    simulated: bool

    def to_frame(self) -> pd.DataFrame:
        """Return the model's fixed effects."""
        return self.model.to_frame()

    def _display(self) -> list[str | pd.DataFrame]:
        return [*self.model._display(), "", *self.findings]


def model_ratings(
    source: RatingSource,
    formula: str,
    *,
    qips: TableLike | None = None,
    contrasts: str | Mapping[str, str] = "treatment",
    baselines: Mapping[str, object] | None = None,
    n_resamples: int = 0,
    simulated: bool = False,
    rng: Seed = 0,
    workers: int | None = None,
    **options: Any,
) -> ModelStudy:
    """Read rating files, fit a mixed model to them, and check it.

    Parameters
    ----------
    source : path, list of paths, DataFrame or Trials
        As for `mscfast.ratings.read_trials`. A table with a score for each picture will do too.
    formula : str
        As for `mscfast.mixed.fit_mixed`. Beside the file's columns it can name ``rater``, ``image``,
        ``rating`` and ``order``, a picture's ``category`` and ``scene``, and the columns of ``qips``.
    qips : path or DataFrame, optional
        Image properties, which are joined by the picture's name.
    contrasts, baselines
        As for `mscfast.mixed.fit_mixed`.
    n_resamples : int
        Refits of a parametric bootstrap, which give intervals for the variances.
    simulated : bool
        Label the report and its figures as made from simulated data.
    rng : int or Generator
        For the bootstrap, and for the residuals of ordered answers.
    workers : int, optional
        The bootstrap's threads; by default, one for each CPU.
    **options
        ``family``, ``reml``, ``confidence`` and ``exact`` of `mscfast.mixed.fit_mixed`, and any option of
        `mscfast.ratings.read_trials`.

    Returns
    -------
    ModelStudy
        `mscfast.report.model.write_model_report` writes its report.

    Raises
    ------
    InputError
        If the files can be read in more than one way, or cannot show the model.

    Examples
    --------
    >>> from mscfast.studies import model_ratings, simulate_ratings
    >>> table = simulate_ratings(n_raters=20, n_items=20, n_attributes=3)
    >>> study = model_ratings(table, "creativity ~ complexity + (complexity | rater) + (1 | item)")
    >>> study.terms.index.tolist()
    ['complexity']
    """
    parsed, how = parse(formula), ModelOptions.take(options)
    n_resamples = whole_number("n_resamples", n_resamples, 0)
    properties = None if qips is None else read_table(qips, "the table of properties")
    measured = None if properties is None else read_qips(properties)
    trials = _read(source, parsed, measured, options)
    frame, notes = _columns(trials, parsed, measured, "" if properties is None else properties.name)
    _refuse_merged_raters(trials, parsed)
    model = fit_mixed(frame, formula, contrasts=contrasts, baselines=baselines, **vars(how))
    bootstrap = parametric_bootstrap(model, n_resamples, rng=rng, workers=workers) if n_resamples else None
    settings = {
        "formula": formula,
        **vars(how),
        "reml": model.reml,
        "contrasts": contrasts,
        "baselines": dict(baselines or {}),
    }
    settings |= {"n_resamples": n_resamples, "seed": rng if isinstance(rng, int) else None}
    return ModelStudy(
        model=model,
        terms=model.anova().join(model.vif),
        effects=effects(model),
        pairs=comparisons(model),
        checks=check_model(model, trials, rng),
        bootstrap=bootstrap,
        trials=trials,
        notes=[*trials.notes, *notes],
        settings=settings | trials.settings,
        inputs=trials.inputs | ({} if properties is None else {properties.name: properties.digest}),
        paths=(*trials.paths, *filter(None, [None if properties is None else properties.origin.path])),
        simulated=simulated,
    )


def _read(
    source: RatingSource, formula: Formula, measured: pd.DataFrame | None, options: dict[str, Any]
) -> Trials:
    """Read the trials, with the formula's response as the rating unless an option names another column."""
    response, layout = formula.response.columns[0], options.get("layout")
    named = options.get("rating") or (isinstance(layout, Layout) and layout.rating)
    if not (named or isinstance(source, Trials) or response == "rating"):
        options = options | {"rating": response}
    pictures = None if measured is None else list(measured.index)
    return read_trials(
        source, pictures=pictures, need_image=measured is not None, uses=formula.columns, **options
    )


def _columns(
    trials: Trials, formula: Formula, measured: pd.DataFrame | None, qip_table: str
) -> tuple[pd.DataFrame, list[str]]:
    """Find each column of a formula among the trials, the pictures' labels and their properties."""
    own = [name for name in formula.columns if trials.source.find(name) or name in CORE_COLUMNS]
    for name, known in ("rater", trials.roles.rater), ("image", trials.roles.image):
        if name in own and not (known or trials.source.find(name)):
            raise InputError(
                f"The formula has {name}, which {trials.name} does not give: say {spelled(name)}."
            )
    frame, notes = trials.frame(own), []
    properties = [] if measured is None else list(measured.columns)
    for name in formula.columns:
        if name in own and name in properties:
            raise InputError(f"Both {trials.name} and {qip_table} have a column {name!r}: rename one.")
        if name in trials.labels and name not in own:
            frame[name] = trials.labels[name].reindex(trials.images.text).to_numpy()
        elif name not in own and name not in properties:
            offered = [*trials.source.columns, *CORE_COLUMNS, *trials.labels.columns, *properties]
            raise InputError(f"There is no column {name!r}. {suggestion(name, offered)}")
    if measured is not None:
        wanted = [name for name in formula.columns if name not in frame]
        joined = join_pictures(trials.images.texts, measured[wanted], (trials.name, qip_table))
        frame[wanted] = joined.frame.to_numpy()[trials.images.codes]
        notes = [*measured.attrs["notes"], *joined.notes]
    return frame, notes


def _refuse_merged_raters(trials: Trials, formula: Formula) -> None:
    """Stop if a random term would take people of different samples, who share an id, for one."""
    if len(columns := trials.roles.rater) < 2:
        return
    for term in formula.random:
        named = {trials.source.find(name) for name in term.columns}
        if columns[-1] in named and not named >= set(columns):
            raise InputError(
                f"In {trials.name} a rater is {' and '.join(columns)} together, so {term.grouping} would "
                f"join different people. Write {':'.join(map(quoted, columns))} in its place, or give "
                f"{spelled('rater', columns[-1])} if they are the same."
            )

"""The attribute study, from a table to its result."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mscfast.common.checkpoint import open_checkpoint
from mscfast.common.checks import Floats
from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.runner import Progress, run_units
from mscfast.common.seeds import Seed, seed_key
from mscfast.forest.tuning import SearchSpace
from mscfast.studies.attributes.design import Names, read_design
from mscfast.studies.attributes.exploration import explore
from mscfast.studies.attributes.findings import joined, state_findings
from mscfast.studies.attributes.learners import choose_learner
from mscfast.studies.attributes.linear import fit_linear
from mscfast.studies.attributes.nested import Analysis, Outcome, dependence_curves, score_split
from mscfast.studies.attributes.pooling import ModelResult, pool
from mscfast.studies.attributes.presets import choose_effort
from mscfast.studies.attributes.result import AttributeStudy
from mscfast.studies.attributes.splits import Inference, choose_inference, choose_scheme, known_raters_scheme
from mscfast.studies.attributes.terms import PREDICTOR_ROLES, random_terms
from mscfast.tables import TableLike

CURVES = 6
"""How many of the most important attributes get partial dependence curves."""


def explain_ratings(
    table: TableLike,
    *,
    response: str,
    attributes: Names | None = None,
    rater: Names | None = None,
    item: Names | None = None,
    factor: str | None = None,
    qips: TableLike | None = None,
    groups: Mapping[str, Names] | None = None,
    split: str | None = None,
    conditional_p: bool = False,
    preset: str = "quick",
    outer_splits: int | None = None,
    settings: int | None = None,
    random_settings: int | None = None,
    inner_splits: int | None = None,
    shuffles: int | None = None,
    fit_shuffles: int | None = None,
    estimator: Any = "forest",
    space: SearchSpace | None = None,
    trees: int | tuple[int, int] = 100,
    plain_only: bool = False,
    simulated: bool = False,
    rng: Seed = 0,
    checkpoint: StrPath | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> AttributeStudy:
    """Find which attributes explain a rating, with nested tuned forests and mixed models.

    Parameters
    ----------
    table : path or DataFrame
        A row for each rater and item, or for each item.
    response : str
        The column to explain.
    attributes : list of str, optional
        By default every other numeric column, but for ids and what ``mscfast fit`` writes.
    rater, item : str or list of str, optional
        The column, or columns together, that say who rated and what.
    factor : str, optional
        A column of categories, such as the style of a painting.
    qips : path or DataFrame, optional
        A QIP table, joined by the item's name. Its columns can be attributes.
    groups : mapping, optional
        Named lists of attributes that are also shuffled together.
    split : {"both", "raters", "items", "rows"}, optional
        What is new in each test part. By default, every grouping that is named.
    conditional_p : bool
        Give p-values even where raters or items are on both sides of a split, labelled as conditional.
    preset : {"quick", "replication", "spee"}
        The sizes of the loops.
    outer_splits, settings, random_settings, inner_splits, shuffles, fit_shuffles : int, optional
        Change one size: the splits; the settings tried, and the random ones among them; the splits that
        compare settings; the shuffles per split of each attribute, and of the response.
    estimator : "forest", "boosting" or a scikit-learn regressor
        The model to tune.
    space : mapping, optional
        Ranges to search, as `mscfast.forest.bayesian_search` takes them. They add to a built-in model's.
    trees : int or (int, int)
        The number of trees of a built-in model, or a range in which to tune it.
    plain_only : bool
        Leave out the models that know the rater and the factor.
    simulated : bool
        Label the result as coming from simulated data. A table from `simulate_ratings` always is.
    rng : int or Generator
        The seed.
    checkpoint : path, optional
        A file that keeps each finished split. The same call with the same file resumes.
    workers : int, optional
        The number of threads; by default one per CPU.
    executor : concurrent.futures.Executor, optional
        Runs the splits instead of our threads.
    progress : callable, optional
        Called with the splits done and their total.

    Returns
    -------
    AttributeStudy

    References
    ----------
    Spee et al. (2023), Scientific Reports 13, doi:10.1038/s41598-023-39865-1.

    Examples
    --------
    >>> from mscfast.studies import explain_ratings, simulate_ratings
    >>> table = simulate_ratings(n_raters=30, n_items=30, n_attributes=5)
    >>> study = explain_ratings(table, response="creativity", rater="rater", item="item", outer_splits=4)
    >>> study.importance.index[0]
    'complexity'
    """
    effort = choose_effort(
        preset,
        outer_splits=outer_splits,
        settings=settings,
        random_settings=random_settings,
        inner_splits=inner_splits,
        shuffles=shuffles,
        fit_shuffles=fit_shuffles,
    )
    learner, key = choose_learner(estimator, space, trees), seed_key(rng)
    roles = {"rater": rater, "item": item, "factor": factor}
    design = read_design(table, response, attributes, roles, qips, groups or {})
    scheme = choose_scheme(design, split)
    plain = Analysis(design, learner, effort, scheme, choose_inference(design, scheme, conditional_p), key)
    given = None if plain_only else _given_raters(plain, conditional_p)
    described = {"data": design.digest(), "key": key, "split": scheme.name, "learner": learner.describe()}
    described |= {"tested": [analysis and analysis.inference.given for analysis in (plain, given)]}
    described |= asdict(effort) | {"outer_splits": None}  # a longer run can go on from a shorter one
    dropped = list(design.dropped)

    # scikit-optimize changes the warning filters around its calls, which threads can leave changed.
    with open_checkpoint(checkpoint, described) as saved, warnings.catch_warnings():
        run = partial(run_units, checkpoint=saved, workers=workers, executor=executor)
        splits = range(effort.outer_splits)
        outcomes = list(run(partial(score_split, plain, given), splits, progress=progress))
        models = _pool_models(plain, given, outcomes, dropped)
        dependence = _dependence(plain, models["plain"], [one["plain"] for one in outcomes], run)

    exploration, linear = explore(design), None
    if not plain_only and given is None:
        dropped.append("The models given rater and factor are left out: neither is named.")
    if not plain_only and not random_terms(design):
        dropped.append(
            "The linear mixed model is left out: no rater, item or factor has several rows and levels."
        )
    elif not plain_only:
        try:
            linear = fit_linear(design, exploration)
        except InputError as error:
            dropped.append(f"The linear mixed model is left out. {error}")

    notice = _notice(table, simulated)
    return AttributeStudy(
        findings=tuple(state_findings(plain, models, dependence, linear, bool(notice))),
        dropped=tuple(dropped),
        notice=notice,
        models=models,
        dependence=dependence,
        linear=linear,
        exploration=exploration,
        settings=_record(plain, preset, rng),
        analysis=plain,
    )


def _given_raters(plain: Analysis, conditional_p: bool) -> Analysis | None:
    """Return the analysis with rater and factor as predictors, if the table has either."""
    design = plain.design
    encoded = tuple(role for role in PREDICTOR_ROLES if role in design.groupings)
    scheme = known_raters_scheme(design, plain.scheme)
    inference = choose_inference(design, scheme, conditional_p)
    given = Analysis(design, plain.learner, plain.effort, scheme, inference, plain.key, encoded)
    return given if encoded else None


def _pool_models(
    plain: Analysis, given: Analysis | None, outcomes: Sequence[Mapping[str, Outcome]], dropped: list[str]
) -> dict[str, ModelResult]:
    of = {key: [outcome[key] for outcome in outcomes] for key in outcomes[0]}
    attributes, name = plain.design.attributes, plain.learner.name
    models = {"plain": pool(name, plain, of["plain"], attributes, plain.inference)}
    if given is not None:
        name = f"{name} given {joined(given.predictors[len(attributes) :])}"
        models["given"] = pool(name, given, of["given"], given.predictors, given.inference)
        if errors := [outcome["error"] for outcome in of["mixed"] if "error" in outcome]:
            dropped.append(f"The mixed-effects forest: {errors[0]}")
        else:
            untested = Inference(False, "not given")
            models["mixed"] = pool("mixed-effects forest", given, of["mixed"], attributes, untested)
    return models


def _grid(values: Floats) -> Floats:
    """Return every value of a slider, or else evenly spaced quantiles."""
    distinct = np.unique(values)
    return distinct if len(distinct) <= 101 else np.unique(np.quantile(values, np.linspace(0.01, 0.99, 50)))


def _dependence(
    plain: Analysis, model: ModelResult, outcomes: Sequence[Outcome], run: Callable[..., Iterator[Any]]
) -> dict[str, pd.DataFrame]:
    design = plain.design
    columns = [design.attributes.index(name) for name in model.importance.index[:CURVES]]
    grids = {column: _grid(design.x[:, column]) for column in columns}
    units = [(index, outcome["settings"]) for index, outcome in enumerate(outcomes)]
    work = partial(dependence_curves, plain, grids)
    curves = zip(*run(work, units, key=lambda unit: f"{unit[0]}, curves of {columns}"), strict=True)
    return {
        design.attributes[column]: pd.DataFrame(list(rows), columns=grids[column]).rename_axis("split")
        for column, rows in zip(columns, curves, strict=True)
    }


def _notice(table: TableLike, simulated: bool) -> str:
    rule = table.attrs.get("simulated", "") if isinstance(table, pd.DataFrame) else ""
    if not (simulated or rule):
        return ""
    return f"These data are simulated: nobody gave these ratings, and no study is reproduced. {rule}".strip()


def _record(plain: Analysis, preset: str, rng: Seed) -> dict[str, object]:
    design, learner = plain.design, plain.learner
    return {
        "response": design.response,
        "attributes": list(design.attributes),
        **{role: grouping.name for role, grouping in design.groupings.items()},
        **{
            f"group {name}": [design.attributes[column] for column in columns]
            for name, columns in design.shuffled_together.items()
        },
        "split": plain.scheme.name,
        "p_values": plain.inference.scope,
        "preset": preset,
        **asdict(plain.effort),
        "estimator": " ".join(repr(learner.estimator).split()),
        **{f"range of {name}": repr(span) for name, span in learner.space(design.x.shape).items()},
        "seed": int(rng) if isinstance(rng, int | np.integer) else None,
    }

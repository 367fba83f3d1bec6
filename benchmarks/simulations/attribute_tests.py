"""The error rates and the power of the attribute study's default tests, on simulated tables.

It calls the tests as `explain_ratings` does, without the study's other models. Each finished table is a line
of the output file, so a run can be stopped, summed up and resumed.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulations.attribute_designs import CAUSES, DESIGNS
from mscfast.forest import CodedTable, RandomForestRegressor
from mscfast.selection.clustered import accuracy, clustered_mean
from mscfast.selection.collinear import collinear_groups
from mscfast.selection.contributions import DEALS, MOST_DEALS, contributions, untuned_forests
from mscfast.selection.sample import Sample
from mscfast.selection.splits import deal_folds
from mscfast.stats import holm

REDRAWS = 8


def sample_of(design, table):
    x, item = table.iloc[:, : design.attributes].to_numpy(), table["item"].to_numpy()
    held_out = (item, table["rater"].to_numpy()) if design.raters else (item,)
    if design.of_items:
        return Sample(x[np.unique(item, return_index=True)[1]], table["y"].to_numpy(float), held_out, item)
    return Sample(x, table["y"].to_numpy(float), held_out)


def one_deal(sample, seed):
    """The plain form of the test: five folds, one deal, 60 trees, and the rise in squared error."""
    generator, x, y = np.random.default_rng(seed), sample.by_row(sample.x), sample.y
    weighted = (x - x.mean(axis=0)) @ (precision := np.linalg.inv(np.cov(x.T)))
    residuals, rises, table = weighted / np.diag(precision), np.zeros(x.shape), CodedTable(x)
    for split in (fold.split() for fold in deal_folds(sample, 5, generator)):
        forest = RandomForestRegressor(60, min_samples_leaf=5, max_features=1 / 3, random_state=seed)
        forest.fit_coded(table, y, split.train)
        rows, columns = np.repeat(split.test, REDRAWS), np.arange(x.shape[1])
        copies = np.tile(x[rows], (len(columns), 1, 1))
        copies[columns, :, columns] += (generator.choice(residuals, len(rows)) - residuals[rows]).T
        errors = forest.predict(np.vstack(copies)).reshape(len(columns), -1) - y[rows]
        before = forest.predict_coded(table, split.test) - y[split.test]
        rises[split.test] = (np.square(errors).reshape(len(columns), -1, REDRAWS).mean(axis=2) - before**2).T
    return [clustered_mean(sample, column) for column in rises.T]


def significant(estimates):
    return (holm([one.p_value for one in estimates]) <= 0.05).tolist()


def trial(design, seed, compared):
    sample = sample_of(design, design.table(seed))
    groups = collinear_groups(sample.x) if design.collinear else []
    found = contributions(untuned_forests(sample, DEALS, seed), groups, most_deals=MOST_DEALS, workers=1)
    single, causes = significant(found.predictors), len(CAUSES)
    called = {"a null attribute": any(single[causes:]), "step": single[1], "strong": single[0]}
    if groups:
        verdicts = [
            (min(group) < causes, one) for group, one in zip(groups, significant(found.groups), strict=True)
        ]
        called["a null group"] = any(one for is_cause, one in verdicts if not is_cause)
        called["strong's group"] = any(one for is_cause, one in verdicts if is_cause)
    called["fit"] = found.fit.p_value <= 0.05
    if compared:
        called |= {"step, compared": single[1], "step, one deal": significant(one_deal(sample, seed))[1]}
    null = sample_of(design, design.table(seed, planted=False))
    held = untuned_forests(null, DEALS, seed).run(workers=1)
    return called | {
        "fit, null table": accuracy(null, held.predicted, held.baseline).agreement.p_value <= 0.05
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument(
        "--compared", type=int, default=100, help="tables that also get the plain one-deal test"
    )
    given = parser.parse_args()
    jobs = [(seed, name) for seed in range(given.tables) for name in DESIGNS]
    with given.output.open("a+", encoding="utf-8") as file:
        file.seek(0)
        for seed, name in jobs[len(file.readlines()) :]:
            called = trial(DESIGNS[name], seed, seed < given.compared)
            print(json.dumps({"design": name} | called), file=file, flush=True)
    by_design = pd.read_json(given.output, lines=True).groupby("design", sort=False)
    print("Per cent of simulated tables in which it is significant at 5%, after Holm's adjustment:")
    print((100 * by_design.mean()).round(1).assign(tables=by_design.size()).to_string(na_rep=""))


if __name__ == "__main__":
    main()

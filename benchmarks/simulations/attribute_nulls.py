"""How often the attribute study's defaults call simulated null tables significant at 5%.

Attributes and response owe 20% of their variance to raters and 40% to items, and are unrelated. Only the
plain forest is run: the other models give no p-values by default.
"""

import argparse

import numpy as np

from mscfast.studies import explain_ratings, simulate_ratings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument(
        "--shape", type=int, nargs=3, default=[30, 24, 6], metavar=("RATERS", "ITEMS", "ATTRIBUTES")
    )
    parser.add_argument("--split", help="another split than the default, with its conditional p-values")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    shape = dict(zip(("n_raters", "n_items", "n_attributes"), given.shape, strict=True))
    options = {"split": given.split, "conditional_p": bool(given.split), "workers": given.workers}

    called = []
    for seed in range(given.tables):
        table = simulate_ratings(**shape, planted=False, rng=seed)
        study = explain_ratings(
            table, response="creativity", rater="rater", item="item", plain_only=True, rng=seed, **options
        )
        fit, attributes = study.performance.loc["plain"], study.importance
        pvalues = [fit["r2_p"], fit["mae_p"], attributes["p_holm"].min()]
        called.append([*np.less_equal(pvalues, 0.05), (attributes["p_value"] <= 0.05).sum()])
    r2, mae, holm, plain = np.sum(called, axis=0)
    print(f"Significant at 5%, of {given.tables} simulated null tables of {shape}:")
    print(f"  fit test on R²: {r2}\n  fit test on MAE: {mae}\n  any attribute, Holm-adjusted: {holm}")
    print(f"  single attributes, not adjusted: {plain} of {given.tables * shape['n_attributes']}")


if __name__ == "__main__":
    main()

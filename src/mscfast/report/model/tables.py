"""The tables of a mixed model: every digit in the files, and on the page as a paper prints them."""

import itertools

import numpy as np
import pandas as pd

from mscfast.mixed import MixedModel, OrdinalModel
from mscfast.report.model.names import effect_label, term_label
from mscfast.report.model.summary import df_text, random_table
from mscfast.report.model.words import decimals_for
from mscfast.report.page import TableBlock
from mscfast.report.wording import interval, label, number, p_cell, significant
from mscfast.studies.model.effects import Effect
from mscfast.studies.model.study import ModelStudy


def _estimates(model: MixedModel, table: pd.DataFrame, heading: str, names: list[str]) -> pd.DataFrame:
    """Lay out t tests. Each row has the decimals that its standard error supports."""
    ordinal, rows = isinstance(model, OrdinalModel), []
    for name, (_, row) in zip(names, table.iterrows(), strict=True):
        decimals = decimals_for(row["std_error"])
        cells = {
            heading: name,
            "b": number(row["estimate"], decimals),
            "SE": number(row["std_error"], decimals),
        }
        cells[f"{100 * model.confidence:g}% CI"] = interval(row["low"], row["high"], decimals)
        cells |= {"z": number(row["t"])} if ordinal else {"df": df_text(row["df"]), "t": number(row["t"])}
        rows.append(cells | {"p": p_cell(row["p_value"])})
    return pd.DataFrame(rows)


def fixed_effects(model: MixedModel) -> TableBlock:
    """Return the table for a paper."""
    shown = _estimates(
        model, model.fixed, "Effect", [effect_label(model, name) for name in model.fixed.index]
    )
    units = {
        "gaussian": "b is in units of the response.",
        "probit": "b is in SDs of the latent noise; a positive one means higher answers.",
        "logit": "b is in log odds of a higher answer.",
    }
    caption = f"The fixed effects. {units[model.family]}"
    return TableBlock("fixed_effects", caption, model.fixed.rename_axis("effect").reset_index(), shown)


def thresholds(model: OrdinalModel) -> TableBlock:
    """Return the cuts between the answers."""
    names = [" | ".join(pair) for pair in zip(*(map(label, model.answers[k:]) for k in (0, 1)), strict=False)]
    shown = (
        _estimates(model, model.thresholds, "Between", names).iloc[:, :4].rename(columns={"b": "Threshold"})
    )
    frame = model.thresholds[["estimate", "std_error", "low", "high"]].rename_axis("between").reset_index()
    return TableBlock("thresholds", "Where the latent scale is cut into answers.", frame, shown)


def random_effects(study: ModelStudy) -> TableBlock:
    """Return the variances and the correlations."""
    model, frame = study.model, random_table(study.model)
    columns = {
        "Grouping": frame["grouping"].map(label),
        "Levels": frame["grouping"].map(model.n_levels).map(lambda count: number(count, 0)),
        "Effect": [effect_label(model, effect) for effect in frame["effect"]],
        "Variance": frame["variance"].map(significant),
        "SD": frame["sd"].map(significant),
    }
    if study.bootstrap is not None:
        ends = np.sqrt(study.bootstrap.to_frame().loc["variance"][["low", "high"]].to_numpy())
        frame[["sd_low", "sd_high"]] = ends
        columns[f"{100 * model.confidence:g}% CI of SD"] = [
            " to ".join(map(significant, pair)) for pair in ends
        ]
    if model.correlations:
        listed = [", ".join("–" if r == "nan" else r for r in cell.split()) for cell in frame["correlations"]]
        columns["r with those above"] = [cell.replace("-", "−") for cell in listed]
    shown = pd.DataFrame(columns)
    return TableBlock("random_effects", "The random effects.", frame.drop(columns="correlations"), shown)


def correlations(model: MixedModel) -> TableBlock:
    """Return each correlation between two random effects."""
    rows = [
        (name, table.index[i], table.index[j], table.iloc[i, j])
        for name, table in model.correlations.items()
        for i, j in itertools.combinations(range(len(table)), 2)
    ]
    frame = pd.DataFrame(rows, columns=["grouping", "effect", "other_effect", "correlation"])
    return TableBlock("correlations", "The correlations between random effects.", frame, folded=True)


def fit_figures(model: MixedModel) -> dict[str, float]:
    """Return the figures that describe the fit as a whole."""
    names = ["n_obs", "n_dropped", "log_likelihood", "aic", "bic", "r2_marginal"]
    names += ["r2_conditional", "icc_adjusted"] if len(model.n_levels) else ["r2_adjusted"]
    return {name: value for name in names if not np.isnan(value := getattr(model, name))}


def fit(model: MixedModel) -> TableBlock:
    """Return `fit_figures`, with the ICC under a name that says what it is."""
    figures, restricted = fit_figures(model), " (REML)" * model.reml
    names = {
        "n_obs": ("Observations", 0),
        "n_dropped": ("Rows left out for a missing value", 0),
        "log_likelihood": (f"Log-likelihood{restricted}", 1),
        "aic": (f"AIC{restricted}", 1),
        "bic": (f"BIC{restricted}", 1),
        "r2_marginal": ("Marginal R²: the fixed effects" if len(model.n_levels) else "R²", 3),
        "r2_adjusted": ("Adjusted R²", 3),
        "r2_conditional": ("Conditional R²: fixed and random effects", 3),
        "icc_adjusted": (
            "Share of all random terms in the remaining variance (not the raters' agreement)",
            3,
        ),
    }
    shown = [(names[name][0], number(value, names[name][1])) for name, value in figures.items()]
    frame = pd.DataFrame(figures.items(), columns=["measure", "value"])
    frame["meaning"] = [name for name, _ in shown]
    return TableBlock("fit", "The fit as a whole.", frame, pd.DataFrame(shown, columns=["Measure", "Value"]))


def terms(study: ModelStudy) -> TableBlock:
    """Return the test of each term."""
    model, table = study.model, study.terms
    columns: dict[str, object] = {
        "Term": [term_label(model, term) for term in table.index],
        "df": table["df"],
    }
    if isinstance(model, OrdinalModel):
        columns["χ²"] = (table["f"] * table["df"]).map(number)
    else:
        columns |= {"Denominator df": table["den_df"].map(df_text), "F": table["f"].map(number)}
    columns |= {"p": table["p_value"].map(p_cell), "VIF": table["vif"].map(number)}
    caption = "Each term, given all others. VIF is the variance inflation factor, generalised for several df."
    if any(len(product) > 1 for product in model._fit.design.formula.fixed):
        caption += (
            " A main effect is averaged over the factors that it interacts with, and is taken where the "
            "numbers that it interacts with are 0: centre those."
        )
    return TableBlock("terms", caption, table.reset_index(), pd.DataFrame(columns).reset_index(drop=True))


def pairs(study: ModelStudy) -> TableBlock:
    """Return the differences between levels."""
    names = [f"{label(factor)}: {contrast.replace(' - ', ' − ')}" for factor, contrast in study.pairs.index]
    shown = _estimates(study.model, study.pairs, "Levels", names).rename(columns={"b": "Difference"})
    caption = "Differences between marginal means. The p-values and intervals have Tukey's adjustment."
    return TableBlock("pairs", caption, study.pairs.reset_index(), shown, folded=len(shown) > 15)


def means(effects: list[Effect]) -> TableBlock:
    """Return the points of the effect plots."""
    tables = []
    for effect in effects:
        table = effect.means[["estimate", "std_error", "df", "low", "high"]].reset_index(drop=True)
        values = effect.means.index.to_frame(index=False).astype(str).agg(":".join, axis=1)
        tables.append(
            pd.concat([pd.DataFrame({"along": ":".join(effect.columns), "at": values}), table], axis=1)
        )
    return TableBlock(
        "means", "The marginal means in the figure.", pd.concat(tables, ignore_index=True), folded=True
    )


def own_effects(tables: dict[str, pd.DataFrame]) -> TableBlock:
    """Return each level's own intercept and slopes. The page shows the first rows."""
    parts = []
    for name, table in tables.items():
        levels = [":".join(map(str, key[:-1])) for key in table.index]
        named = pd.DataFrame({"grouping": name, "level": levels, "effect": table.index.get_level_values(-1)})
        parts.append(pd.concat([named, table.reset_index(drop=True)], axis=1))
    frame = pd.concat(parts, ignore_index=True)
    caption = "Each level's own intercept and slopes." + " The file has all rows." * (len(frame) > 60)
    return TableBlock("own_effects", caption, frame, frame.iloc[:60], folded=True)

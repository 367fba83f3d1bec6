"""A simulated table of the shape of Spee et al.'s, with effects that are known because we plant them."""

import numpy as np
import pandas as pd

from mscfast.common.checks import Floats, whole_number
from mscfast.common.seeds import Seed, seed_key, stream

STYLES = ("abstract", "impressionistic", "representative")
PLANTED = ("complexity", "valence", "abstraction")
_OTHERS = (
    *("symbolism", "emotionality", "imaginativeness", "visual_harmony", "depth", "liveliness", "focus"),
    *("colour_saturation", "colour_variety", "colour_temperature", "colour_world", "brushstroke"),
    *("object_accuracy", "use_of_area"),
)
_PLANTED_RULE = (
    "Three effects are planted: a step of 20 points where complexity passes 60, a straight rise with "
    "valence, and a peak at middling abstraction."
)
_NULL_RULE = "No attribute has any effect."


def simulate_ratings(
    *, n_raters: int = 78, n_items: int = 54, n_attributes: int = 17, planted: bool = True, rng: Seed = 0
) -> pd.DataFrame:
    """Simulate raters who judge items of three styles on sliders from 0 to 100.

    The attributes are correlated, and owe 20% of their variance to raters and 40% to items. One rating in 700
    is lost, so the default table has 4,206 rows. Only the shape and the names follow Spee et al. (2023): the
    planted effects are not their findings.

    Parameters
    ----------
    n_raters, n_items, n_attributes : int
        The table's shape. There are 3 to 17 attributes.
    planted : bool
        If true, ``creativity`` steps up by 20 where ``complexity`` passes 60, rises with ``valence``, peaks
        at middling ``abstraction``, and varies by rater, style, their interaction and item. If false it has
        the attributes' shares of rater and item variance, and nothing to do with them or with style.
    rng : int or Generator
        The seed.

    Returns
    -------
    DataFrame
        Columns ``rater``, ``item``, ``style``, the attributes and ``creativity``. Its ``attrs["simulated"]``
        states the rule, and makes `explain_ratings` label its results as simulated.

    Examples
    --------
    >>> from mscfast.studies import simulate_ratings
    >>> simulate_ratings().shape
    (4206, 21)
    """
    n_raters = whole_number("n_raters", n_raters, 2, 10_000)
    n_items = whole_number("n_items", n_items, 3, 10**7 // n_raters)
    others = _OTHERS[: whole_number("n_attributes", n_attributes, 3, 17) - len(PLANTED)]
    names = sorted(PLANTED + others)
    generator = stream(seed_key(rng))
    rows = np.sort(generator.permutation(n_raters * n_items)[n_raters * n_items // 700 :])
    rater, item = np.divmod(rows, n_items)
    style = item % len(STYLES)

    def effect(levels: "np.ndarray", variance: float, columns: int = 1) -> Floats:
        return np.asarray(generator.normal(0, variance**0.5, (levels.max() + 1, columns))[levels])

    def crossed(columns: int) -> Floats:
        return effect(rater, 0.2, columns) + effect(item, 0.4, columns) + effect(rows, 0.4, columns)

    themes = crossed(4)  # each attribute shares one of these with a few others
    if planted:
        themes[:, 0] = 0.8 * themes[:, 0] + 0.73 * (1 - style)
    theme = [PLANTED.index(name) + 1 if name in PLANTED else others.index(name) // 2 % 4 for name in names]
    latent = 0.6 * themes[:, theme] * generator.choice([1, 1, -1], len(names)) + 0.8 * crossed(len(names))
    table = pd.DataFrame(_slider(22 * latent), columns=names)

    if planted:
        signal = (
            20 * (table["complexity"].to_numpy() > 60)
            + 0.33 * (table["valence"].to_numpy() - 50)
            - 0.35 * np.abs(table["abstraction"].to_numpy() - 50)
        )
        noise = effect(rater, 50) + effect(rater * len(STYLES) + style, 25) + effect(item, 15)
        response = signal + 3 * (1 - style) + (noise + effect(rows, 170))[:, 0]
    else:
        response = 22 * crossed(1)[:, 0]

    labels = {
        "rater": [f"rater {number + 1:02}" for number in rater],
        "item": [f"item {number + 1:02}" for number in item],
        "style": np.array(STYLES)[style],
    }
    table = pd.concat([pd.DataFrame(labels), table], axis=1).assign(creativity=_slider(response))
    table.attrs["simulated"] = _PLANTED_RULE if planted else _NULL_RULE
    return table


def _slider(offsets: Floats) -> "np.ndarray":
    return np.rint(50 + offsets).clip(0, 100).astype(np.int64)

"""Model matrices with interactions, in which formulaic decides where a factor needs all its levels."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import Contrasts

from mscfast.common.checks import Floats
from mscfast.mixed.coding import INTERCEPT, Coding, ModelMatrix, term_name
from mscfast.mixed.formula import Product

_COLUMN_NAME = re.compile(r"v(\d+)[^:\[]*(?:\[(r?)(\d+)\])?")  # one factor of formulaic's name for a column


class _Contrasts(Contrasts):  # type: ignore[misc]
    """These contrasts, in columns r0, r1 and so on; or an indicator of each level, under its number."""

    INTERFACE_EXPLICIT_OVERRIDES = False

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix

    def _get_coding_matrix(
        self, levels: Sequence[Hashable], reduced_rank: bool = True, sparse: bool = False
    ) -> Any:
        return self.matrix if reduced_rank else np.eye(len(levels))

    def get_coding_column_names(
        self, levels: Sequence[Hashable], reduced_rank: bool = True
    ) -> Sequence[Hashable]:
        return [f"r{place}" for place in range(len(levels) - 1)] if reduced_rank else list(levels)

    def get_coefficient_row_names(
        self, levels: Sequence[Hashable], reduced_rank: bool = True
    ) -> Sequence[Hashable]:
        return list(levels)


def by_formulaic(
    products: Sequence[Product], used: list[Coding], encoded: Mapping[str, Floats]
) -> ModelMatrix:
    """Let formulaic build the columns. It sees numbered stand-ins, and none of the user's text."""
    words: dict[str, str] = {}
    context: dict[str, Any] = {}
    for number, coding in enumerate(used):
        words[coding.name], context[f"v{number}"] = f"v{number}", encoded[coding.name]
        if coding.levels is not None:
            count, codes = len(coding.levels), encoded[coding.name].astype(np.intp)
            words[coding.name] = f"C(v{number}, c{number})"
            context[f"v{number}"] = pd.Series(pd.Categorical.from_codes(codes, pd.RangeIndex(count)))
            context[f"c{number}"] = _Contrasts(coding.contrasts(count))
    text = " + ".join(["0", *(":".join(words[part.name] for part in product) or "1" for product in products)])
    rows = pd.DataFrame(index=pd.RangeIndex(len(encoded[used[0].name])))
    built: Any = formulaic.model_matrix(text, rows, context=context, output="numpy", na_action="ignore")
    labels = [
        ":".join(
            used[int(number)].labels(every_level=not reduced)[int(place or 0)]
            for number, reduced, place in _COLUMN_NAME.findall(name)
        )
        or INTERCEPT
        for name in built.model_spec.column_names
    ]
    places = built.model_spec.term_indices.values()
    terms = [term_name(product) for product, own in zip(products, places, strict=True) for _ in own]
    return ModelMatrix(np.array(built, np.float64, order="F"), labels, terms)

"""A model's vectors as a table of attributes."""

import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mscfast.curation.likeness import Singles


def embedding_table(vectors: Mapping[str, Singles], components: int) -> pd.DataFrame:
    """Return ``image`` and the vectors' first principal components, or with 0 the vectors themselves.

    Hundreds of dimensions are too many for a regression on a set of pictures. But components hold only
    within their own set, so their names carry a mark of it: a model fitted on one refuses those of another.
    """
    values, prefix = np.array(list(vectors.values()), float), "embedding"
    if components and len(values) > 1:
        values -= values.mean(axis=0)
        axes = np.linalg.eigh(values.T @ values).eigenvectors[:, ::-1][:, : min(components, len(values) - 1)]
        axes = axes * np.sign(axes[abs(axes).argmax(axis=0), range(axes.shape[1])])
        values = values @ axes
        prefix = f"component_{zlib.crc32(values[:, 0].round(6).tobytes()):08x}"
    table = pd.DataFrame(values.round(6)).rename(columns=lambda place: f"{prefix}_{place + 1}")
    table.insert(0, "image", list(vectors))
    return table

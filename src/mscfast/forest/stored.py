"""A forest in a file that is safe to open: NumPy's ``.npz``, with no pickle inside.

The member ``mscfast_forest`` is JSON text with the format version, the parameters and the column names. The
other members are the arrays of `Trees`, and the out-of-bag predictions if there are any.
"""

import json
import os
import zipfile
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.npyio import NpzFile
from sklearn.utils.validation import check_is_fitted

from mscfast.common.errors import InputError
from mscfast.common.files import StrPath
from mscfast.common.outputs import json_text, whole_file
from mscfast.forest.estimator import RandomForestRegressor
from mscfast.forest.nodes import check_nodes
from mscfast.forest.trees import Trees

FORMAT_VERSION = 1

_HEADER = "mscfast_forest"


def _holds_a_forest(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_HEADER}.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def save_forest(model: RandomForestRegressor, path: StrPath | BinaryIO) -> None:
    """Write a fitted forest to a file that `load_forest` opens without running any code.

    Of the parameters, a function given as ``oob_score`` is stored as ``True``, and a generator given as
    ``random_state`` as ``None``. Neither affects the fitted trees.

    Parameters
    ----------
    model : fitted RandomForestRegressor
    path : str, Path or open binary file
        Usually ends in ``.npz``. A forest that is already there is replaced.

    Raises
    ------
    InputError
        If the model is not this package's forest, or the path holds another file or cannot be written.
    """
    if not isinstance(model, RandomForestRegressor):
        kind = f"{type(model).__module__}.{type(model).__name__}"
        raise InputError(f"save_forest stores a mscfast.forest.RandomForestRegressor, not a {kind}.")
    check_is_fitted(model)
    parameters = {name: getattr(model, name) for name in RandomForestRegressor().get_params()}
    parameters["oob_score"] = bool(model.oob_score)
    parameters["random_state"] = model.random_state if isinstance(model.random_state, Real) else None
    header = {
        "format_version": FORMAT_VERSION,
        "parameters": parameters,
        "columns": getattr(model, "feature_names_in_", None),
        "oob_score": getattr(model, "oob_score_", None),
    }
    arrays = vars(model.trees_) | {"oob_prediction": getattr(model, "oob_prediction_", None)}
    members = {name: array for name, array in arrays.items() if array is not None}
    members[_HEADER] = np.array(json_text(header))
    if not isinstance(path, str | os.PathLike):
        np.savez(path, **members)
        return
    if Path(path).is_file() and not _holds_a_forest(Path(path)):
        raise InputError(f"{path} exists and is not a stored forest. Name another file.")
    with whole_file(path) as draft, draft.open("wb") as file:
        np.savez(file, **members)


def _read_members(path: StrPath) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            return dict(archive)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except Exception as error:  # zipfile, its decompressors and NumPy's parser each raise their own kinds
        raise InputError(f"{path} is damaged, or is not a stored forest: {error}") from error


def _rebuild(members: dict[str, Any]) -> RandomForestRegressor:
    header = json.loads(members[_HEADER].item())
    if header["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"It has forest format {header['format_version']}, but this version of mscfast reads format "
            f"{FORMAT_VERSION}. Upgrade mscfast."
        )
    arrays = members["nodes"], members["roots"], members["gains"], members.get("covers")
    check_nodes(*arrays)
    model = RandomForestRegressor(**header["parameters"])
    model.trees_ = Trees(*arrays)
    model.n_features_in_ = model.trees_.gains.shape[1]
    if (names := header["columns"]) is not None:
        model.feature_names_in_ = np.array([str(name) for name in names], dtype=object)
        if len(names) != model.n_features_in_:
            raise InputError(f"It names {len(names)} columns, but its trees have {model.n_features_in_}.")
    if "oob_prediction" in members:
        model.oob_prediction_ = members["oob_prediction"]
        model.oob_score_ = np.nan if header["oob_score"] is None else float(header["oob_score"])
    return model


def load_forest(path: StrPath) -> RandomForestRegressor:
    """Open a file from `save_forest`. No code in it is run, and every node is checked before it is used.

    Returns
    -------
    RandomForestRegressor
        Fitted, and with exactly the predictions of the forest that was saved.

    Raises
    ------
    InputError
        If the file cannot be read, is damaged, is not a stored forest, or has a later format.
    """
    members = _read_members(path)
    try:
        return _rebuild(members)
    except InputError as error:
        raise InputError(f"Cannot use {path}. {error}") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a stored forest: {error!r}") from error

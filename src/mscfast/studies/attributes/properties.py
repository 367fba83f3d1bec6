"""How a table's image properties were measured, so that new pictures can be measured alike."""

import json
from contextlib import suppress
from os import PathLike
from typing import Any

import pandas as pd

from mscfast.common.errors import InputError
from mscfast.common.files import read_bytes
from mscfast.tables import TableLike


def measuring_of(source: TableLike, properties: pd.DataFrame) -> dict[str, Any] | None:
    """Return ``as_stored`` and any known ``parameters``, or None for the early toolbox's own definitions.

    ``properties`` is what `mscfast.qip.read_qips` made of ``source``.
    """
    headers = properties.attrs.get("headers")
    if headers == "early":
        return None
    if isinstance(source, str | PathLike):
        with suppress(InputError, ValueError, KeyError, TypeError):  # only our own tables have this record
            record = json.loads(read_bytes(f"{source}.json"))
            return {"as_stored": bool(record["as_stored"]), "parameters": dict(record["parameters"])}
    return {"as_stored": headers == "toolbox"}

"""How a table's image properties were measured, so that new pictures can be measured alike."""

from os import PathLike
from typing import Any

import pandas as pd

from mscfast.tables import TableLike
from mscfast.tables.write import read_record


def measuring_of(source: TableLike, properties: pd.DataFrame) -> dict[str, Any] | None:
    """Return ``as_stored`` and any known ``parameters``, or None for the early toolbox's own definitions.

    ``properties`` is what `mscfast.qip.read_qips` made of ``source``.
    """
    headers = properties.attrs.get("headers")
    if headers == "early":
        return None
    record = read_record(source) if isinstance(source, str | PathLike) else None
    if record and record["kind"] == "qips" and isinstance(record.get("parameters"), dict):
        return {"as_stored": bool(record.get("as_stored")), "parameters": record["parameters"]}
    return {"as_stored": headers == "toolbox"}

"""What the contact sheet does with a screening's folder, apart from HTTP. Pictures go by their position."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd

from mscfast.common.errors import InputError
from mscfast.common.outputs import check_writable, whole_file
from mscfast.curation.options import KINDS, SCREEN_REPORT
from mscfast.curation.reading import read_reduced
from mscfast.data import join_names
from mscfast.images import find_pictures
from mscfast.images.decisions import DECISIONS_FILE, PICTURES_FILE, flagged_names, read_decisions
from mscfast.report.folder import read_results
from mscfast.tables import Table, read_table
from mscfast.tables.write import frame_rows, write_delimited

_TEXTS = ("image", "reasons", "seen", "caption", "error")


def _cards(table: Table, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Describe each picture. Its ``margin`` says how far it is from getting, or losing, its flag."""
    cards = pd.DataFrame({column: table.text(column) if table.find(column) else "" for column in _TEXTS})
    cards["flagged"] = cards["image"].isin(flagged_names(table))
    places = {name: place for place, name in enumerate(cards["image"])}
    cards["original"] = [places.get(name, -1) for name in table.text("duplicate_of")]
    scored = [name for name in (*KINDS, *settings["phrases"]) if name not in settings["allow"]]
    cards["margin"] = 0.0
    if scores := [table.numbers(name) for name in scored if table.find(name)]:
        above = np.nan_to_num(np.max(scores, axis=0) - settings["threshold"])
        cards["margin"] = np.where(cards["flagged"], above.clip(0), abs(above))
    if table.find("likeness"):
        cards["margin"] = np.fmax(cards["margin"], table.numbers("likeness") - 0.5)
        sides = zip(table.text("width"), table.text("height"), strict=True)
        cards["size"] = [f"{width} × {height}" if width else "" for width, height in sides]
    return [dict(zip(cards.columns, row, strict=True)) for row in frame_rows(cards)]


class Review:
    """A screening's pictures, and the decisions on them."""

    def __init__(self, folder: Path, paths: Sequence[Path] = ()) -> None:
        results = read_results(folder)
        if results["kind"] != SCREEN_REPORT:
            raise InputError(f"{folder} holds another kind of report ({results['kind']}), not a screening.")
        self._settings = results["settings"]
        self.cards = _cards(read_table(folder / PICTURES_FILE), self._settings)
        self._names = [card["image"] for card in self.cards]
        paths = paths or [path for path in map(Path, self._settings["paths"]) if path.exists()]
        sources = find_pictures(paths).sources
        join = join_names(self._names, [source.name for source in sources], (PICTURES_FILE, "the pictures"))
        self._sources = {int(card): sources[place] for card, place in zip(join.left, join.right, strict=True)}
        if not self._sources:
            raise InputError(
                f"The pictures screened in {folder} were not found. Give their path after the folder."
            )
        self.file, self._saving = folder / DECISIONS_FILE, Lock()
        check_writable(self.file)
        self.decisions()

    def _stored(self) -> tuple[pd.DataFrame, dict[int, int]]:
        """Return the decisions' table, with any columns that a person added, and each picture's row in it."""
        if not self.file.exists():
            return pd.DataFrame(columns=["image", "decision"], dtype=object), {}
        table = read_table(self.file)
        read_decisions(table)  # refuses what `prepare` would refuse
        frame = pd.DataFrame({column: table.text(column) for column in table.columns})
        frame = frame.rename(columns={table.column(name): name for name in ("image", "decision")})
        join = join_names(self._names, frame["image"], (PICTURES_FILE, DECISIONS_FILE))
        return frame, dict(zip(join.left.tolist(), join.right.tolist(), strict=True))

    def decisions(self) -> dict[int, str]:
        """Return "keep", "drop" or "" for the pictures that the file names."""
        frame, rows = self._stored()
        decided = frame["decision"].tolist()
        return {place: decided[row].casefold() for place, row in rows.items()}

    def decide(self, decisions: Mapping[int, str]) -> None:
        """Save decisions. The file is read again first, so that another tab's or an editor's changes stay."""
        with self._saving:
            frame, rows = self._stored()
            decided, added = frame["decision"].tolist(), []
            for place, decision in decisions.items():
                if place in rows:
                    decided[rows[place]] = decision
                else:
                    added.append({"image": self._names[place], "decision": decision})
            frame = pd.concat([frame.assign(decision=decided), pd.DataFrame(added)])
            with whole_file(self.file) as draft:
                write_delimited(draft, list(frame.columns), frame_rows(frame))

    def jpeg(self, place: int, side: int) -> bytes:
        """Return a picture in a form that every browser shows, with at most ``side`` pixels a side."""
        if place not in self._sources:
            raise InputError("The picture is no longer there.")
        image, file = (
            read_reduced(self._sources[place], side, self._settings["max_megapixels"]).image,
            io.BytesIO(),
        )
        image.thumbnail((side, side))
        image.save(file, "JPEG", quality=90)
        return file.getvalue()

"""The tables of docs/qips.md are those of the registry and the parameters."""

from dataclasses import fields
from pathlib import Path

from mscfast import qip

PAGE = Path(__file__).parents[2] / "docs" / "qips.md"


def column_table():
    return "".join(
        f"| `{c.name}` | {c.header} | {c.family} | {c.meaning} | {c.source} |\n" for c in qip.COLUMNS
    )


def parameter_table():
    def allowed(rules):
        if "choices" in rules:
            return ", ".join(map(str, rules["choices"]))
        return "{:,} to {:,}".format(*rules["range"]) if "range" in rules else "one a level"

    return "".join(
        f"| `{f.name}` | {f.default} | {allowed(f.metadata)} | {f.metadata['help']} |\n"
        for f in fields(qip.Parameters)
    )


def test_the_page_holds_both_tables():
    for table in column_table(), parameter_table():
        assert f"|\n{table}\n" in PAGE.read_text("utf-8"), f"docs/qips.md needs these rows:\n{table}"

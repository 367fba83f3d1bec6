import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from mscfast import InputError
from mscfast.report.page import FigureBlock, Report, Section, TableBlock, write_report
from mscfast.report.style import new_figure

TEXT = "<script>$x^$</script> 森"


def draw():
    figure = new_figure(2)
    figure.subplots().set_title(TEXT)
    return figure


def report(*blocks):
    return Report(
        TEXT, [TEXT], [Section(TEXT, blocks)], [TEXT], [TEXT], {TEXT: [TEXT]}, {"rho": float("nan")}
    )


def test_users_text_stays_text(tmp_path):
    table = TableBlock("t", TEXT, pd.DataFrame({TEXT: [TEXT], "n": [1]}))
    page = write_report(report(TEXT, [TEXT], table, FigureBlock("f", TEXT, draw)), tmp_path)
    assert "<script" not in page.read_text(encoding="utf-8")
    assert TEXT in ElementTree.parse(tmp_path / "figures/f.svg").getroot().itertext()
    assert json.loads((tmp_path / "results.json").read_text())["rho"] is None


def test_a_new_report_removes_only_the_old_ones_files(tmp_path):
    write_report(report(TableBlock("old", "", pd.DataFrame({"a": [1]}))), tmp_path)
    (tmp_path / "mine.csv").touch()
    write_report(report(), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.csv", "report.html", "results.json"]


def test_a_report_that_would_replace_an_input_changes_nothing(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    scores = TableBlock("scores", "", pd.DataFrame({"a": [1]}))
    with pytest.raises(InputError, match="is an input"):
        write_report(report(scores), tmp_path, inputs=[tmp_path / "scores.csv"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

"""Against values that the Aesthetics Toolbox v1.0.2 computed."""

import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from mscfast import qip
from mscfast.qip.weights import VARIABLE, weights_for
from tests.qip.support import SAMPLES, assert_agree, measured, photo

HERE = Path(__file__).parent
NOT_CNN = [family for family in qip.FAMILIES if family != "cnn"]


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def expected(row, metrics=None):
    return {c.name: float(row[c.header]) for c in qip.COLUMNS if c.name in qip.select(metrics)}


def sample(row):
    with Image.open(SAMPLES / row["image"]) as image:
        return image.crop([int(row[side]) for side in ("left", "top", "right", "bottom")]).convert("RGB")


@pytest.fixture
def alexnet(data, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(data))
    return weights_for("cnn")


def test_headers_are_the_toolbox_s_in_its_order():
    assert [column.header for column in qip.COLUMNS] == list(rows(HERE / "toolbox_values.csv")[0])[5:]


def test_samples(isa):
    for row in rows(HERE / "toolbox_values.csv"):
        assert_agree(qip.measure(sample(row), NOT_CNN, as_stored=True), expected(row, NOT_CNN))


def test_cnn_of_samples(alexnet):
    for row in rows(HERE / "toolbox_values.csv"):
        assert_agree(qip.cnn_statistics(sample(row), as_stored=True), expected(row, "cnn"))


def test_photographs(data, alexnet):
    for row in rows(data / "qip-expected" / "photos.csv"):
        assert_agree(qip.measure(data / "photos" / row["image"], as_stored=True), expected(row))


@pytest.mark.parametrize("case", json.loads((HERE / "toolbox_parameters.json").read_text("utf-8")))
def test_other_parameters(case):
    assert_agree(measured(photo(600, 400), list(case["values"]), **case["parameters"]), case["values"])

import pandas as pd
import pytest

from mscfast import InputError
from mscfast.qip import COLUMNS, read_qips

NAMES = [column.name for column in COLUMNS]


def test_the_toolboxs_table_gets_our_names(data):
    frame = read_qips(data / "ava/AVA_QIPs.csv")
    assert list(frame.columns) == NAMES
    assert (frame.to_numpy() == pd.read_csv(data / "ava/AVA_QIPs.csv", index_col=0).to_numpy()).all()


def test_the_early_table_gets_our_names_and_its_dimensions_the_right_way_round(data):
    frame = read_qips(data / "msc/qips_early_toolbox.csv")
    assert frame.shape == (10_426, 43)
    assert set(frame.columns) < set(NAMES)
    assert frame.loc["1004.jpg", ["fractal_dimension_2d", "fractal_dimension_3d"]].tolist() == [1.744, 2.726]
    assert "3D fractal dimension" in frame.attrs["notes"][0]


def test_a_table_saved_by_r_keeps_its_names_and_its_own_metrics(tmp_path):
    (tmp_path / "t.csv").write_text(
        '"","img_file","X1st.order.EOE","mean.b.channel..Lab.","Sigma","artist","X"\n"1","007",4.5,NA,2,"a",NA\n'
    )
    frame = read_qips(tmp_path / "t.csv")
    assert list(frame.columns) == ["edge_entropy_first", "mean_lab_b", "Sigma"]
    assert list(frame.index) == ["007"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"image": ["a", "a"], "x": [1, 2]}, "more than once"),
        ({"image": ["a", ""], "x": [1, 2]}, "row 2.*name is missing"),
        ({"image": ["a"], "RMS contrast": [1], "rms contrast!": [2]}, "both rms_contrast"),
        ({"image": ["a"], "complexity": ["high"]}, "'high' is not a number"),
        ({"complexity": [1.5]}, "no column of picture names"),
    ],
)
def test_faults_are_named(columns, message):
    with pytest.raises(InputError, match=message):
        read_qips(pd.DataFrame(columns))

import pandas as pd
import pytest

from mscfast import InputError
from mscfast.studies import count_elements

KINDS = ["people", "animals", "made objects", "writing"]

CAPTIONS = """image,caption
007.jpg,"Trees, and more trees, under cloudy skies."
007.jpg,A tree with bare branches.
8.jpg,A HIKER and two dogs on a rocky street.
=9.jpg,A sign under a blue sky.
10.jpg,Moss on a pine.
11.jpg,
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "captions.csv").write_text(CAPTIONS)
    return tmp_path / "captions.csv"


def test_a_picture_counts_once_for_each_element(table):
    found = count_elements(table)
    shares = found.elements.set_index("element").share
    assert shares[["trees", "sky", "branches", "rock", "water"]].tolist() == [0.5, 0.5, 0.25, 0.25, 0]
    assert shares.is_monotonic_decreasing
    assert found.pictures[["image", "flagged", *KINDS]].to_numpy().tolist() == [
        ["007.jpg", False, "", "", "", ""],
        ["8.jpg", True, "hiker", "dogs", "street", ""],
        ["=9.jpg", True, "", "", "", "sign"],
        ["10.jpg", False, "", "", "", ""],
    ]
    assert found.uncaptioned == ["11.jpg"]


@pytest.mark.parametrize(
    ("caption", "kinds"),
    [
        ("Many cattails carpet a mantle of scattered plants.", []),
        ("A man-made lake.", ["made objects"]),
        ("The children's kites.", ["people", "made objects"]),
        ("Butterflies and foxes.", ["animals"]),
        ("A forest with no people, animals, or buildings in sight.", []),
        ("Dunes without any visible text or people.", []),
        ("There are no signs of people or wildlife.", []),
        ("A sky with no clouds above a house.", ["made objects"]),
        ("A couple of trees by a canyon wall.", []),
        ("No clouds, birds everywhere.", ["animals"]),
        ("A bird's-eye view of the first signs of spring.", []),
    ],
)
def test_whole_words_plurals_phrases_and_denials(caption, kinds):
    row = count_elements(pd.DataFrame({"image": ["a"], "caption": [caption]})).pictures.iloc[0]
    assert [kind for kind in KINDS if row[kind]] == kinds


def test_the_word_list_can_be_replaced():
    words = pd.DataFrame(
        {"kind": ["nature", "Gente"], "element": ["árbol", "niño"], "words": ["árbol", "niño, niña"]}
    )
    captions = pd.DataFrame({"foto": [1, 2], "frase": ["Un ÁRBOL y a dog", "Dos niñas"]})
    found = count_elements(captions, words=words, image="foto", caption="frase")
    assert found.pictures.to_numpy().tolist() == [["1", False, "árbol", ""], ["2", True, "", "niñas"]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"image": ["a"], "said": ["sky"]}, "is the caption.*said"),
        ({"image": ["a"], "caption": [None]}, "no caption"),
        ({"image": ["a", None], "caption": ["sky", "sea"]}, "no picture"),
    ],
)
def test_a_bad_table_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        count_elements(pd.DataFrame(columns))


def test_the_command_keeps_earlier_tables_unless_told(cli, table, tmp_path):
    out, words = tmp_path / "out", tmp_path / "words.csv"
    assert "2 of 4 pictures are flagged" in cli("captions", table, "-o", out).output
    first = (out / "pictures.csv").read_text()
    assert "'=9.jpg,True" in first
    words.write_text(cli("captions", "--print-words").output.replace("hiker ", ""))
    cli("captions", table, "-o", out, "--words", words, status=2)
    assert (out / "pictures.csv").read_text() == first
    cli("captions", table, "-o", out, "--words", words, "--overwrite")
    assert (out / "pictures.csv").read_text() == first.replace("hiker", "")
    (out / "pictures.csv").write_text("image,photographer\n")
    cli("captions", table, "-o", out, "--overwrite", status=2)


@pytest.mark.parametrize(
    "header", ["Image", "filename", "file", "img_file", "image_id", "image_name", "picture", "name", "id"]
)
def test_the_column_of_pictures_is_found_although_they_repeat(header):
    found = count_elements(pd.DataFrame({"caption": ["A dog.", "A tree.", "Sky."], header: [7, 7, 8]}))
    assert found.pictures[["image", "flagged"]].to_numpy().tolist() == [["7", True], ["8", False]]

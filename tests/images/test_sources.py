import threading
import zipfile

import pytest

from mscfast import InputError
from mscfast.images import find_pictures, limits

PICTURES = ["A.JPG", "b/x.png", "c/x.png", "é, =1.webp"]
OTHERS = [".DS_Store", "._A.JPG", "Thumbs.db", "notes.txt"]


@pytest.fixture
def folder(tmp_path):
    for name in PICTURES + OTHERS:
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(name.encode())
    return tmp_path / "set"


def names(*paths):
    return [source.name for source in find_pictures(paths).sources]


def test_a_folder_and_its_archive_give_the_same_pictures(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    for found in map(find_pictures, (folder, tmp_path / "set.zip")):
        assert [source.name for source in found.sources] == PICTURES
        assert found.skipped == len(OTHERS)
        with found.sources[1].open() as stream:
            assert stream.read() == b"b/x.png"


def test_names_stay_distinct_across_arguments(folder):
    assert names(folder / "b", folder / "c") == ["b/x.png", "c/x.png"]
    assert names(folder / "c/x.png", folder / "b/x.png") == ["c/x.png", "b/x.png"]
    assert names(folder / "b/x.png", folder / "b/../b/x.png") == ["x.png"]
    assert names(folder, folder / "b") == PICTURES


def test_a_list_is_read_from_its_own_folder_or_the_current_one(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    for listing in (folder / "list.txt", tmp_path / "list.txt"):
        listing.write_bytes('\ufeffc/x.png\r\n\r\n"é, =1.webp"\r\n'.encode())
        assert [source.path for source in find_pictures(listing).sources] == [
            str(folder / "c/x.png"),
            str(folder / "é, =1.webp"),
        ]
    assert names(folder / "notes.txt") == []


def test_links_to_folders_are_followed_but_not_in_circles(folder):
    (folder / "b/up").symlink_to(folder)
    (folder / "d").symlink_to(folder / "c")
    assert names(folder) == sorted([*PICTURES, "d/x.png"])


def test_no_pictures_and_damaged_archives_are_refused(folder):
    (folder / "bad.zip").write_text("no")
    with pytest.raises(InputError, match=r"bad\.zip"):
        find_pictures(folder / "bad.zip")
    with pytest.raises(InputError, match=r"Found no .* 1 \.txt"):
        find_pictures(folder / "notes.txt").require_some()


@pytest.mark.parametrize(("pictures_that_fit", "together"), [(0.5, False), (1.5, False), (4, True)])
def test_large_pictures_share_memory_only_where_they_fit(monkeypatch, pictures_that_fit, together):
    pixels = 100_000_000
    monkeypatch.setattr(
        limits, "available_memory", lambda: pictures_that_fit * pixels * limits.BYTES_PER_PIXEL
    )
    gate, entered = limits.MemoryGate(), threading.Event()

    def second():
        with gate.admit(pixels):
            entered.set()

    with gate.admit(pixels):
        threading.Thread(target=second).start()
        assert entered.wait(60 if together else 0.05) == together
    assert entered.wait(60)

import numpy as np
import pytest
from PIL import Image


def write_pictures(folder, count, side=48):
    folder.mkdir(parents=True, exist_ok=True)
    generator = np.random.default_rng(0)
    for number in range(count):
        Image.fromarray(generator.integers(256, size=(side, side + 8, 3), dtype=np.uint8)).save(
            folder / f"{number}.png"
        )
    return folder


@pytest.fixture
def pictures(tmp_path):
    return write_pictures(tmp_path / "pictures", 5)


@pytest.fixture(scope="session")
def many_pictures(tmp_path_factory):
    return write_pictures(tmp_path_factory.mktemp("many"), 120)

"""Pictures for the tests of the Uglifier, of preparing and of the app."""

import numpy as np
from hypothesis import strategies as st


def scene(height=45, width=64):
    """A colourful texture of medium contrast, made of whole numbers so that it is the same everywhere."""
    y, x = np.mgrid[:height, :width]
    ridges = [abs((a * x + b * y) % 120 - 60) for a, b in ((5, 3), (2, -7), (-3, 4))]
    grain = [(x * x * a + y * y * b + x * y) % 23 for a, b in ((3, 7), (11, 5), (13, 17))]
    return (np.dstack(ridges) + np.dstack(grain) + (95, 85, 75)).astype(np.uint8)


def worst(ours, theirs):
    """The largest difference between two pictures, in levels."""
    assert ours.shape == theirs.shape
    return abs(ours.astype(int) - theirs).max()


@st.composite
def awkward_arrays(draw):
    """Small arrays of every type, layout and number of channels that a picture may have."""
    shape = draw(st.tuples(st.integers(1, 37), st.integers(1, 37))) + draw(st.sampled_from([(), (3,), (4,)]))
    values = np.random.default_rng(draw(st.integers(0, 9))).random(shape)
    array = draw(
        st.sampled_from([values, values > 0.5, (values * 256).astype("u1"), (values * 65536).astype("u2")])
    )
    array = draw(st.sampled_from([array, array[::-1, ::2], np.asfortranarray(array)]))
    array.flags.writeable = False
    return array

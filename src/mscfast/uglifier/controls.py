"""The ranges and captions of a recipe's settings. It imports no NumPy, so that ``--help`` is quick."""

from itertools import permutations
from typing import NamedTuple

SWAPS = tuple("".join(order) for order in permutations("rgb"))


class Slider(NamedTuple):
    """A numeric setting, with the app's group and label for it, and the command's help."""

    name: str
    low: float
    high: float
    group: str
    label: str
    meaning: str


SLIDERS = (
    Slider("lightness", -1, 1, "tone", "Lightness", "Darker or lighter."),
    Slider("contrast", -1, 1, "tone", "Contrast", "A quarter of the contrast at -1, four times at 1."),
    Slider("saturation", -1, 1, "tone", "Saturation", "Grey at -1, twice the chroma at 1."),
    Slider("invert_light_dark", 0, 1, "inversion", "Light / dark", "Exchange light and dark."),
    Slider("invert_red_green", 0, 1, "inversion", "Red / green", "Exchange red and green."),
    Slider("invert_yellow_blue", 0, 1, "inversion", "Yellow / blue", "Exchange yellow and blue."),
    Slider("red_gain", 0, 2, "channels", "Red", "Multiply the red channel."),
    Slider("green_gain", 0, 2, "channels", "Green", "Multiply the green channel."),
    Slider("blue_gain", 0, 2, "channels", "Blue", "Multiply the blue channel."),
    Slider("phase_noise", 0, 1, "structure", "Phase noise", "Randomise the Fourier phases; fully at 1."),
    Slider("sharpness", -1, 1, "structure", "Blur / sharpen", "Blur below 0, sharpen above."),
    Slider("noise", 0, 1, "structure", "Noise", "Add Gaussian noise, with an SD of 64 levels at 1."),
    Slider("palette_amount", 0, 1, "palette", "Amount", "How far colours move towards the palette."),
    Slider("crop_width", 0.05, 1, "crop", "Width", "The share of the width to keep."),
    Slider("crop_height", 0.05, 1, "crop", "Height", "The share of the height to keep."),
    Slider("crop_x", 0, 1, "crop", "Left / right", "Where the kept part lies, from left to right."),
    Slider("crop_y", 0, 1, "crop", "Top / bottom", "Where the kept part lies, from top to bottom."),
)

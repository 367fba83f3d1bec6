"""Means, spreads and entropies of the channels of RGB, Lab and HSV."""

import math

from mscfast.qip.planes import Planes, Undefined, Value, Values

_CHANNELS = ("red", "green", "blue", "lab_l", "lab_a", "lab_b", "hue", "saturation", "value")


def _circular(origin: float, sine: float, versine: float) -> tuple[Value, Value]:
    """Return the mean and SD of hue from the mean sine and 1 − cosine of its angle from ``origin``."""
    length = math.hypot(sine, 1 - versine)
    if length < 1e-12:
        return (Undefined("the hues cancel out"),) * 2
    mean = (origin + math.atan2(sine, 1 - versine) / math.tau) % 1
    return 0.0 if mean > 1 - 1e-14 else mean, math.sqrt(abs(2 * math.log(min(length, 1)))) / math.tau


def compute(planes: Planes) -> Values:
    """Return the family's columns."""
    _, moments, entropies = planes.colors
    assert moments is not None
    count = planes.height * planes.width
    values: dict[str, Value] = {}
    for channel, (origin, first, second) in zip(_CHANNELS, moments.tolist(), strict=True):
        first, second = first / count, second / count
        values[f"mean_{channel}"], values[f"std_{channel}"] = (
            _circular(origin, first, second)
            if channel == "hue"
            else (origin + first, math.sqrt(max(second - first**2, 0)))
        )
    values["rms_contrast"] = values["std_lab_l"]
    if entropies:
        values["lightness_entropy"], values["color_entropy"] = entropies
    return values

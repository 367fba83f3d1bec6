"""The toolbox's parameters. Importing this loads no NumPy, so that the command's help stays quick."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Self

from mscfast.common.errors import InputError, listing, suggestion


def _option(default: object, kind: type, text: str, **rules: object) -> Any:
    return field(default=default, metadata={"type": kind, "help": text, **rules})


@dataclass(frozen=True)
class Parameters:
    """The settings of the image properties. The defaults are those of the toolbox's script.

    Each field's metadata has ``help`` and ``type``, and may have ``choices``, ``range`` (both ends included)
    and ``many`` (the value is a sequence of that type).

    Examples
    --------
    >>> Parameters(phog_levels=2).phog_weights
    (1.0, 1.0)
    """

    image_size_kind: str = _option(
        "sum",
        str,
        "What image_size is: width plus height, pixel count, diagonal, mean side, shorter or longer side.",
        choices=("sum", "num_pixel", "diagonal", "average", "minimum", "maximum"),
    )
    fourier_bin_size: int = _option(
        2, int, "Mean width of a bin of Redies's slope, in cycles.", range=(1, 511)
    )
    fourier_cycles_min: int = _option(10, int, "Lowest frequency of Redies's slope.", range=(1, 511))
    fourier_cycles_max: int = _option(256, int, "Highest frequency of Redies's slope.", range=(2, 512))
    phog_bins: int = _option(16, int, "Number of PHOG's direction bins.", range=(2, 256))
    phog_angle: int = _option(360, int, "Degrees that PHOG's bins span.", choices=(180, 360))
    phog_levels: int = _option(3, int, "Depth of PHOG's pyramid.", range=(1, 6))
    phog_weights: tuple[float, ...] = _option(
        None, float, "Weight of each level in phog_self_similarity; equal if not given.", many=True
    )
    phog_pixels: int | None = _option(
        None, int, "Resize to this many pixels before PHOG; no resize if not given.", range=(4, 100_000_000)
    )
    cnn_sparseness_grid: int = _option(22, int, "Patches a side for cnn_sparseness.", range=(1, 126))
    cnn_variability_grid: int = _option(12, int, "Patches a side for cnn_variability.", range=(1, 126))

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> Self:
        """Build the parameters from a function's keyword arguments, naming any that is unknown."""
        known = [option.name for option in fields(cls)]
        for name in keywords:
            if name not in known:
                raise InputError(f"There is no parameter {name!r}. {suggestion(name, known)}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        from mscfast.common.checks import one_of, whole_number

        for option in fields(self):
            name, value, rules = option.name, getattr(self, option.name), option.metadata
            if rules["type"] is str:
                one_of(name, value, rules["choices"])
            elif rules["type"] is int and (value is not None or option.default is not None):
                object.__setattr__(self, name, whole_number(name, value, *rules.get("range", ())))
                if value not in rules.get("choices", (value,)):
                    raise InputError(f"{name} must be one of {listing(rules['choices'])}, not {value!r}.")
        if self.fourier_cycles_max - self.fourier_cycles_min <= self.fourier_bin_size:
            raise InputError(
                "fourier_cycles_max must exceed fourier_cycles_min by more than fourier_bin_size: "
                "a slope needs two bins."
            )
        object.__setattr__(self, "phog_weights", _level_weights(self.phog_weights, self.phog_levels))


def _level_weights(given: object, levels: int) -> tuple[float, ...]:
    from mscfast.common.checks import real_number

    if given is None:
        return (1.0,) * levels
    entries = given if isinstance(given, Iterable) else [given]
    weights = tuple(real_number("Each of phog_weights", weight, low=0) for weight in entries)
    if len(weights) != levels or not any(weights):
        raise InputError(f"phog_weights needs one weight for each of the {levels} phog_levels, not all zero.")
    return weights

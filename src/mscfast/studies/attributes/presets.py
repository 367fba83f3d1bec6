"""How much work the nested analysis does."""

from dataclasses import dataclass, replace

from mscfast.common.checks import one_of, whole_number

MAX_COUNT = 10_000


@dataclass(frozen=True)
class Effort:
    """The sizes of the loops. ``random_settings`` are among the ``settings`` tried."""

    outer_splits: int
    settings: int
    random_settings: int
    inner_splits: int
    shuffles: int
    fit_shuffles: int


PRESETS = {
    "quick": Effort(16, 16, 10, 3, 64, 8),
    "replication": Effort(128, 64, 24, 5, 64, 64),
    "spee": Effort(128, 128, 96, 5, 64, 64),
}


def choose_effort(preset: str, **changes: int | None) -> Effort:
    """Return a preset with the numbers that are not None changed."""
    base = PRESETS[one_of("preset", preset, PRESETS)]
    given = {
        name: whole_number(name, count, high=MAX_COUNT)
        for name, count in changes.items()
        if count is not None
    }
    if "settings" in given:  # fewer settings keep the preset's share of random ones
        given.setdefault("random_settings", max(1, given["settings"] * base.random_settings // base.settings))
    effort = replace(base, **given)
    whole_number("random_settings", effort.random_settings, high=effort.settings)
    return effort

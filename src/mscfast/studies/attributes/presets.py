"""How much work the nested analysis does."""

from dataclasses import fields, replace

from mscfast.common.checks import whole_number
from mscfast.common.options import spelled
from mscfast.selection import Effort
from mscfast.studies.attributes.options import StudyOptions

PRESETS = {
    "quick": Effort(8, 8, 6, 2, 64, 8),
    "replication": Effort(128, 64, 24, 5, 64, 64),
    "spee": Effort(128, 128, 96, 5, 64, 64),
}


def choose_effort(options: StudyOptions) -> Effort:
    """Return the preset, with the sizes that the options change."""
    base = PRESETS[options.preset]
    given = {size.name: count for size in fields(Effort) if (count := getattr(options, size.name))}
    if "settings" in given:  # fewer settings keep the preset's share of random ones
        given.setdefault("random_settings", max(1, given["settings"] * base.random_settings // base.settings))
    effort = replace(base, **given)
    whole_number(spelled("random_settings").removesuffix("="), effort.random_settings, high=effort.settings)
    return effort


def is_cross_fitted(options: StudyOptions) -> bool:
    """Say whether the tests are the cross-fitted ones. The papers' presets keep the papers' shuffles."""
    return options.tests == "cross-fitted" if options.tests else options.preset == "quick"

"""What every result promises."""

import inspect
import pkgutil
from importlib import import_module

import pytest

import mscfast
from mscfast.common.display import Displayed, Plotted, Result, Worded
from mscfast.report.views import view_of

PACKAGES = [
    import_module(f"mscfast.{module.name}")
    for module in pkgutil.iter_modules(mscfast.__path__)
    if module.ispkg and module.name not in ("_core", "app", "cli")
]
EXPORTED = [getattr(package, name) for package in PACKAGES for name in getattr(package, "__all__", ())]


def concrete(base):
    for kind in base.__subclasses__():
        yield from concrete(kind)
        if not inspect.isabstract(kind):
            yield kind


def test_whatever_prints_as_a_result_has_a_table():
    assert len(set(concrete(Displayed))) > 20
    assert [kind.__name__ for kind in concrete(Displayed) if not issubclass(kind, Result)] == []


@pytest.mark.parametrize(("base", "view"), [(Plotted, "plot"), (Worded, "findings")])
def test_every_promised_figure_and_finding_exists(base, view):
    assert all(callable(view_of(object.__new__(kind), view)) for kind in concrete(base))

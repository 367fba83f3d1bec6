"""The examples in the manual and in the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

import mscfast

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)

pytestmark = pytest.mark.filterwarnings("ignore:.*MSCFAST_ALEXNET_CONV1")


def text(page):
    return page.read_text(encoding="utf-8")


def modules_with_examples():
    source = ROOT / "src"
    files = (path for path in sorted(source.rglob("*.py")) if ">>> " in text(path))
    return [".".join(path.relative_to(source).with_suffix("").parts) for path in files]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(text(page))], ids=lambda page: page.name
)
def test_a_pages_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in EXAMPLE.findall(text(page)):
        exec(compile(example, page.name, "exec"), names)
    assert names.keys() - {"__builtins__"}


@pytest.mark.parametrize("module", modules_with_examples())
def test_docstring_examples_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_its_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_every_exported_name_exists():
    packages = [f"mscfast.{module.name}" for module in pkgutil.iter_modules(mscfast.__path__) if module.ispkg]
    for package in map(importlib.import_module, ["mscfast", *packages]):
        assert all(hasattr(package, name) for name in getattr(package, "__all__", ()))

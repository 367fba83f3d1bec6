"""Sphinx's settings for the manual, which `make docs` builds."""

from mscfast import __version__

project = "mscfast"
release = __version__
html_title = f"mscfast {release}"
html_theme = "furo"
html_show_copyright = False

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "py:obj"
templates_path = ["templates"]
exclude_patterns = ["templates"]

autosummary_ignore_module_all = False  # each package's __init__.pyi lists what is public
autosummary_imported_members = True
autodoc_typehints = "none"  # the docstrings give the types in plainer words
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
autodoc_default_options = {
    "exclude-members": "get_metadata_routing, set_fit_request, set_predict_request, set_score_request"
}
suppress_warnings = ["ref.python"]  # a word such as `confidence` is an attribute of several classes


def _escape_bars(_app, _what, _name, _object, _options, lines):
    """Keep |x| a formula: reStructuredText would take it for a substitution."""
    lines[:] = [line if "``" in line or ">>>" in line else line.replace("|", r"\|") for line in lines]


def setup(app):
    """Register the hook above."""
    app.connect("autodoc-process-docstring", _escape_bars)

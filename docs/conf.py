"""The manual: `python3 run.py sphinx-build -W docs build/site`."""

import os
import re
import sys
import tempfile
from pathlib import Path

import phytospec

DOCS = Path(__file__).resolve().parent
sys.path.append(str(DOCS))

project = "phytospec"
author = "The phytospec developers"
release = phytospec.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
    "site_extension",
]
exclude_patterns = ["examples", "theme"]
templates_path = ["theme"]
myst_heading_anchors = 3
default_role = "code"  # As in Markdown.

autodoc_typehints = "none"  # The docstrings give each type in words, with its shape.
autosummary_ignore_module_all = False
autosummary_imported_members = True
autodoc_member_order = "bysource"
numpydoc_show_class_members = False

html_theme = "pydata_sphinx_theme"
html_title = "phytospec"
html_css_files = ["site.css"]
html_static_path = ["theme/site.css"]
html_show_copyright = html_show_sourcelink = html_copy_source = False
html_sidebars = {"index": [], "tutorial": []}
html_theme_options = {"navbar_align": "left", "secondary_sidebar_items": ["page-toc"]}

DATA = Path(os.environ.get("PHYTOSPEC_DATA", DOCS.parents[1] / "shared/data")).resolve()
os.environ["PHYTOSPEC_DATA"] = str(DATA)
_scratch = tempfile.TemporaryDirectory()  # The examples' files go when the build ends.
os.environ["TMPDIR"] = tempfile.tempdir = _scratch.name


def _has_its_data(example: Path) -> bool:
    """In CI, an example that lacks its data fails. Elsewhere it is shown without its pictures."""
    names = re.findall(r'"PHYTOSPEC_DATA".* / "([\w-]+)', example.read_text("utf-8"))
    return bool(os.environ.get("CI")) or all((DATA / name).is_dir() for name in names)


sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "filename_pattern": "|".join(
        re.escape(path.name) for path in DOCS.glob("examples/*/*.py") if _has_its_data(path)
    ),
    "subsection_order": ["examples/tasks", "examples/methods"],
    "within_subsection_order": "FileNameSortKey",
    "nested_sections": False,
    "download_all_examples": False,
    "write_computation_times": False,
    "min_reported_time": 3600,
    "remove_config_comments": True,
    "show_signature": False,
    "parallel": 2,
}

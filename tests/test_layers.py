"""Imports point down the table in docs/architecture.md, and never round in a circle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import phytospec

PACKAGE = Path(phytospec.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if not path.stem.startswith("__") or path.parent != PACKAGE
}


def imports(node):
    """Those that run, at the top or within a function."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom) and node.module.startswith("phytospec"):
        for alias in node.names:
            name = f"{node.module}.{alias.name}".removeprefix("phytospec.")
            yield from [each for each in (name, name.rpartition(".")[0]) if each in MODULES][:1]
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


GRAPH = {name: set(imports(ast.parse(path.read_bytes()))) for name, path in MODULES.items()}


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES)


def test_imports_point_down():
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.split("## Layout")[1], re.MULTILINE)
    order = re.findall(r"`(\w+)`", " ".join(rows))
    floor = {name: order.index(name.split(".")[0]) for name in MODULES}
    assert [(a, b) for a, others in GRAPH.items() for b in others if floor[b] < floor[a]] == []

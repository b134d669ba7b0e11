"""Writes api.md from the code's signatures and docstrings. Run `python docs/write_api.py`."""

import inspect
import re
from pathlib import Path

import phytospec as ps
from phytospec.batch.run import StudyMap
from phytospec.evaluation.evaluate import Evaluation
from phytospec.measure.disease_map import DiseaseMap

OPENING = """# API reference

`docs/write_api.py` makes this page from the code. [Backend](backend.md) defines the array
functions and estimators. `**options` are the flags in [Commands](commands.md#options).
"""
# The members that are for users. The others are the package's own.
MEMBERS = {
    ps.Cube: "read calibrate save",
    ps.Spectra: "column save",
    ps.Study: "meta open",
    ps.Model: "predict predict_proba unfamiliar map save",
    DiseaseMap: "leaf_image leaves lesions leaf_spectra save",
    StudyMap: "",
    Evaluation: "",
}
MADE_FOR_YOU = ps.Model, DiseaseMap, StudyMap, Evaluation
MODULES = "kernels", "preprocess", "select", "models", "figures", "simulate"


def signature(thing):
    found = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def entry(name, thing, whole):
    """Its call, and its docstring or the first paragraph of that."""
    is_called = callable(thing) and thing not in MADE_FOR_YOU
    text = inspect.cleandoc(thing.__doc__ or "")
    paragraphs = [" ".join(part.split()) for part in text.split("\n\n")][: None if whole else 1]
    body = re.sub(r"^\w+\(.*\)$", "", " ".join(paragraphs))
    return f"- `{name}{signature(thing) if is_called else ''}`" + f"\\\n  {body}" * bool(body)


def page():
    functions = [name for name in sorted(ps.__all__) if getattr(ps, name) not in MEMBERS]
    lines = [
        OPENING,
        "## Functions\n",
        *(entry(f"ps.{n}", getattr(ps, n), True) for n in functions),
    ]
    for kind, names in MEMBERS.items():
        lines += [f"\n## {kind.__name__}\n", entry(kind.__name__, kind, True)]
        lines += [entry(f".{name}", getattr(kind, name), True) for name in names.split()]
    for name in MODULES:
        module = getattr(ps, name)
        things = {each: getattr(module, each) for each in sorted(module.__all__)}
        lines.append(f"\n## phytospec.{name}\n")
        lines += [entry(n, thing, False) for n, thing in things.items() if callable(thing)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")

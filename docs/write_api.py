"""Writes api.md from the code's signatures and docstrings. Run `python docs/write_api.py`."""

import inspect
import re
from pathlib import Path

import phytospec as ps
from phytospec.batch.run import StudyMap
from phytospec.evaluation.evaluate import Evaluation
from phytospec.measure.disease_map import DiseaseMap
from phytospec.model.stream import Stream
from phytospec.segment.registration import Registration

OPENING = """# API reference

`docs/write_api.py` makes this page from the code. [Backend](backend.md) defines the array
functions and estimators. Arguments that several functions share are under [Options](#options).
"""
# The members that are for users. The others are the package's own.
MEMBERS = {
    ps.Cube: "read __getitem__ calibrate with_aligned_bands save to_xarray",
    ps.Spectra: "column save",
    ps.Study: "meta open",
    ps.Model: "predict predict_proba predict_interval unfamiliar transfer map stream save",
    DiseaseMap: "mask leaf_image leaves lesions leaf_spectra save to_xarray",
    Stream: "push close",
    Registration: "apply",
    StudyMap: "",
    Evaluation: "",
}
MADE_FOR_YOU = ps.Model, DiseaseMap, Stream, Registration, StudyMap, Evaluation
MODULES = "kernels", "preprocess", "select", "models", "figures", "simulate"


def signature(thing):
    found = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def entry(name, thing, whole):
    """Its call, and its docstring up to the first section, or the first paragraph of that."""
    is_called = callable(thing) and thing not in MADE_FOR_YOU
    text = re.split(r"\n\n[\w ]+\n-{3,}\n", inspect.cleandoc(thing.__doc__ or ""))[0]
    paragraphs = [" ".join(part.split()) for part in text.split("\n\n")][: None if whole else 1]
    body = re.sub(r"^\w+\(.*\)$", "", " ".join(paragraphs))
    call = f"- `{name}{signature(thing) if is_called else ''}`"
    return f"{call}\\\n  {body}" if body else call


def options():
    """Each meaning of each option, from the docstrings that `takes` completes."""
    things = [getattr(ps, name) for name in ps.__all__]
    things += [getattr(kind, name) for kind, names in MEMBERS.items() for name in names.split()]
    sections = (
        (thing.__doc__ or "").partition("Other Parameters\n")[2].split("\n\n")[0]
        for thing in things
    )
    found = {pair for text in sections for pair in re.findall(r"(\w+)\n    (.*)", text)}
    rows = [f"| `{name}` | {meaning} |" for name, meaning in sorted(found)]
    return ["\n## Options\n", "| option | meaning |", "| --- | --- |", *rows]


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
    lines += options()
    for name in MODULES:
        module = getattr(ps, name)
        things = {each: getattr(module, each) for each in sorted(module.__all__)}
        lines.append(f"\n## phytospec.{name}\n")
        lines += [entry(n, thing, False) for n, thing in things.items() if callable(thing)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")

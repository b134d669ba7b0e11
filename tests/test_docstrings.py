"""Every public name explains its arguments and results, and has an example that runs."""

import doctest
import inspect
import re
from dataclasses import fields, is_dataclass
from functools import cached_property

import pytest
from numpydoc.docscrape import NumpyDocString

import phytospec as ps

NAMESPACES = [ps, ps.figures, ps.simulate, ps.kernels, ps.preprocess, ps.select, ps.models]
# Functions return these, so their constructors are not for users.
RESULTS = {
    *(ps.BandChoice, ps.Clusters, ps.ComparedTable, ps.Comparison, ps.Components, ps.DiseaseMap),
    *(ps.Evaluation, ps.Exploration, ps.GradCam, ps.LesionScores, ps.Model, ps.Registration),
    *(ps.Stream, ps.StudyMap, ps.Trial, ps.simulate.Leaf),
    *(ps.kernels.CarsResult, ps.kernels.GaResult, ps.kernels.PlsFit, ps.kernels.PlsValidation),
    *(ps.kernels.SpaResult, ps.kernels.WaveletScore),
}


def members(kind):
    for name, member in vars(kind).items():
        member = getattr(member, "__func__", member)
        is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
        is_public = not name.startswith("_") or name == "__getitem__"
        if is_code and is_public and ":meta private:" not in (member.__doc__ or ""):
            yield name, member


def public_things():
    for namespace in NAMESPACES:
        for name in namespace.__all__:
            thing, path = getattr(namespace, name), f"{namespace.__name__}.{name}"
            if callable(thing):
                yield path, thing
            if inspect.isclass(thing):
                yield from ((f"{path}.{own}", member) for own, member in members(thing))


THINGS = dict(public_things())
# In the backend, a class's example also serves its members, such as fit and predict.
BACKEND_MEMBER = re.compile(r"phytospec\.(kernels|preprocess|select|models)\.\w+\.")
WITH_EXAMPLES = [
    path
    for path, thing in THINGS.items()
    if ">>>" in (thing.__doc__ or "") or not BACKEND_MEMBER.match(path)
]


def names_in(entries):
    return [name.strip("* ") for entry in entries for name in entry.name.split(",")]


@pytest.mark.parametrize("path", THINGS)
def test_arguments_and_results_are_documented(path):
    thing = THINGS[path]
    sections = NumpyDocString(inspect.getdoc(thing))
    assert sections["Summary"]
    entries = [*sections["Parameters"], *sections["Other Parameters"]]
    assert all(entry.type and entry.desc for entry in entries)
    if thing in RESULTS:
        if is_dataclass(thing):
            assert {*names_in(sections["Attributes"])} <= {each.name for each in fields(thing)}
    elif callable(thing):
        signature = inspect.signature(thing)
        assert names_in(entries) == [name for name in signature.parameters if name != "self"]
        if inspect.isfunction(thing) and signature.return_annotation not in (None, "None"):
            assert sections["Returns"]
        hints = {str(each.annotation) for each in signature.parameters.values()}
        assert not hints & {"Any", "typing.Any"}


@pytest.mark.parametrize("path", WITH_EXAMPLES)
def test_the_example_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(THINGS[path]), {}, path, None, 0)
    assert re.match("import|from", example.examples[0].source)
    results = doctest.DocTestRunner().run(example)
    assert (results.failed, results.attempted) == (0, len(example.examples))


def test_the_types_that_are_returned_can_be_imported():
    ours = {thing for thing in THINGS.values() if inspect.isclass(thing)}
    for path, thing in THINGS.items():
        returned = inspect.signature(thing).return_annotation if inspect.isfunction(thing) else None
        if inspect.isclass(returned) and returned.__module__.startswith("phytospec"):
            assert returned in ours, path

"""The examples in the docstrings of the public names run, and print what they show."""

import doctest
import inspect

import pytest

import fastcv as fc

PUBLIC = {name: getattr(fc, name) for name in fc.__all__} | {
    f"plot.{name}": getattr(fc.plot, name) for name in fc.plot.__all__
}


def examples_of(name):
    """A class brings those of its methods too."""
    found = doctest.DocTestFinder().find(PUBLIC[name], name, globs={})
    return [docstring for docstring in found if docstring.examples]


@pytest.mark.parametrize("name", [name for name in PUBLIC if examples_of(name)])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for docstring in examples_of(name):
        runner.run(docstring, out=failures.append)
    assert not failures, "".join(failures)


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - {"plot", "FastcvError", "FastcvWarning"}))
def test_a_docstring_has_an_example_and_names_every_argument(name):
    assert examples_of(name)
    described = inspect.getdoc(PUBLIC[name]).partition("Example")[0]
    arguments = set(inspect.signature(PUBLIC[name]).parameters)
    if "arguments are those of `evaluate`" in described:
        arguments -= set(inspect.signature(fc.evaluate).parameters)
    assert [a for a in arguments if f" {a}:" not in described and f" {a}," not in described] == []

"""Runs the examples in the reference, and the notebooks."""

import doctest
import inspect
import os
import pydoc
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

import prob_psenn_tf as pp
from tests.helpers import ROOT, finish, write_backbone

PAGE = (ROOT / "docs/api.md").read_text(encoding="utf-8")
IMPORTS = "import dataclasses, keras, sklearn.datasets, baselines, experiments, numpy as np"


def documented():
    """Each name on the page, and the members that it lists."""
    for entry in PAGE.split("::: ")[1:]:
        yield (name := entry.split()[0]), (owner := pydoc.locate(name))
        for members in re.findall(r"members: \[(.*)\]", entry):
            yield from ((f"{name}.{x}", getattr(owner, x)) for x in members.split(", "))


def test_every_public_function_names_its_arguments_and_has_an_example():
    names = dict(documented())
    assert {f"prob_psenn_tf.{name}" for name in pp.__all__ if callable(getattr(pp, name))} <= set(
        names
    )
    for name, thing in names.items():
        # The others are results, which nobody makes, or are shown in their class's example.
        if name.count(".") < 3 and not name.startswith("prob_psenn_tf.Classifier."):
            assert ">>>" in inspect.getdoc(thing), name
        if inspect.isfunction(thing):
            for argument in set(inspect.signature(thing).parameters) - {"self"}:
                assert re.search(rf"(?m)^    \**{argument}: ", inspect.getdoc(thing) or ""), (
                    name,
                    argument,
                )


@pytest.mark.long
def test_the_examples_give_what_they_say(tmp_path):
    """In a process of their own, as some of them register things."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command = [sys.executable, "-W", "ignore", "-m", "tests.test_reference"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    finish(
        subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes)
    )


@pytest.mark.long
@pytest.mark.parametrize("name", ["paper", "photos"])
def test_the_notebooks_run(name, tmp_path, monkeypatch):
    """Shortened to one epoch, and behind a backbone that needs no download."""
    notebook = nbformat.read(ROOT / f"examples/{name}.ipynb", 4)
    small = f'backbone="{write_backbone(tmp_path / "backbone")}", image_size=16, '
    for cell in notebook.cells:
        assert not cell.get("outputs")
        cell.source = re.sub(r"epochs=\d+", "epochs=1", cell.source).replace('"mnist"', '"digits"')
        cell.source = cell.source.replace('preset="photos"', f'{small}preset="photos"')
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    kinds = [
        kind
        for cell in notebook.cells
        for x in cell.get("outputs", ())
        for kind in x.get("data", ())
    ]
    assert "image/png" in kinds


if __name__ == "__main__":
    runner = doctest.DocTestRunner()
    for name, thing in documented():
        exec(IMPORTS + "\n" + re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], given := {})
        test = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), given, name, None, None)
        runner.run(test, out=sys.stderr.write)
    sys.exit(runner.failures or runner.tries < 50)

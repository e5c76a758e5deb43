"""Runs the code in the README and the guides, shortened to one epoch."""

import csv
import re
import shlex
import subprocess
import sys

import pytest
from PIL import Image

from tests.helpers import ROOT, call, run, write_folder

pytestmark = pytest.mark.slow


def blocks(page, language):
    text = re.sub(r"epochs=\d+", "epochs=1", (ROOT / page).read_text(encoding="utf-8"))
    return "\n".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))


@pytest.mark.parametrize("page", ["README.md", "docs/guide/extending.md"])
def test_python_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks(page, "python").replace('"mnist"', '"digits"'), {"__name__": "example"})
    assert "Unfamiliarity" in capsys.readouterr().out


def test_the_readmes_first_explanation_needs_no_dataset(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (command,) = re.findall(r"bin/prob-psenn (explain .*mnist.*)", blocks("README.md", "bash"))
    out, _ = run(*command.split(), cwd=tmp_path)
    assert out.startswith('Predicted "3"')
    assert "Answers." in out
    assert (tmp_path / "explanation.png").exists()


def test_the_guide_from_a_folder_to_an_explanation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "my_images", count=60, shape=(10, 14, 3))
    (tmp_path / "new_images").mkdir()
    Image.new("L", (300, 200), 220).save("new_images/pet.jpg")

    commands = blocks("docs/guide/own-images.md", "bash").replace("\\\n", "").splitlines()
    commands[0] += " --epochs=1"
    train, predict, explain, evaluate = (shlex.split(c.partition(" > ")[0])[1:] for c in commands)
    # Other tests start `train`, `predict` and `explain` in processes of their own.
    trained, predicted, explained = (call(*words)[0] for words in (train, predict, explain))
    evaluated, _ = run(*evaluate)
    assert re.search(r"10x14x3.*cat +\d+ +\d+ +5 +12", trained, re.DOTALL)
    (line,) = csv.DictReader(predicted.splitlines())
    assert explained.startswith(f'Predicted "{line["label"]}"')
    assert "Balanced accuracy" in evaluated
    assert '"val_accuracy":[' in (tmp_path / "report.html").read_text(encoding="utf-8")

    example = {}
    exec(blocks("docs/guide/own-images.md", "python"), example)
    assert explained.startswith(str(example["explanation"]))


@pytest.mark.long
def test_the_guide_from_a_model_to_a_served_answer(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in blocks("docs/guide/serving.md", "bash").splitlines():
        call(*command.split()[1:], cwd=tmp_path)
    script = blocks("docs/guide/serving.md", "python")
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert result.stdout.decode().splitlines() == ["[3] [False]", "b'3' b'answer'", "[ True]"], (
        result.stderr
    )


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")):
        text = page.read_text(encoding="utf-8")
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, f"{page.name}: {target}#{anchor}"

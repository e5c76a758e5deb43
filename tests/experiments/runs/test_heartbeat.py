import sys
import time

from experiments.runs import heartbeat
from prob_psenn_tf import progress


def test_a_silence_is_broken(capfd, monkeypatch):
    monkeypatch.setattr(heartbeat, "PATIENCE_SECONDS", 0)
    heard = ""
    with heartbeat.beating():
        heartbeat.doing("thinking")
        print("first", file=sys.stderr)
        while "thinking" not in heard:
            time.sleep(0.1)
            heard += capfd.readouterr().err
    assert heard.startswith("first\n... thinking (")


def test_a_progress_bar_speaks_in_its_place(capfd, monkeypatch):
    monkeypatch.setattr(heartbeat, "PATIENCE_SECONDS", 0)
    heard = ""
    with progress.shown(), progress.bar(5, "Folds"), heartbeat.beating():
        while "Folds" not in heard:
            time.sleep(0.1)
            heard += capfd.readouterr().err
    assert "..." not in heard

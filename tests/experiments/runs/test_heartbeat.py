import sys
import time

from experiments.runs import heartbeat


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

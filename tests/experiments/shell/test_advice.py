import sys
import time

import pytest

from experiments.runs import heartbeat
from experiments.shell import advice
from prob_psenn_tf.training import presets
from tests.helpers import write_folder


@pytest.mark.parametrize(
    ("shape", "advised"), [((130, 20, 3), True), ((130, 20, 1), False), ((64, 64, 3), False)]
)
def test_large_colour_images_get_the_advice_to_use_photos(shape, advised, tmp_path, capsys):
    advice.on_preset(presets.resolve({"dataset": str(write_folder(tmp_path, shape=shape))}))
    assert ("--preset=photos" in capsys.readouterr().err) == advised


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

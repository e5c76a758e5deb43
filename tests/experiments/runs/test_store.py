import errno
from unittest import mock

import pytest

from experiments.runs import store
from prob_psenn_tf.training.config import ProbPSENNConfig
from tests.helpers import write_record


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        (store.RECORD, lambda content: content[:50]),
        (store.RECORD, lambda content: b"[]"),
        (store.RECORD, lambda content: content.replace(b"50.0", b"99.0")),
        (store.OUTPUTS, lambda content: content[:-30]),
        (store.OUTPUTS, lambda content: b""),
    ],
)
def test_damage_is_reported_by_name(tmp_path, name, spoil):
    run = store.run_in(tmp_path, ProbPSENNConfig(), "data")
    assert store.read_record(run.folder) is None
    assert write_record(run, [1, 0]).config == run.config
    (run.folder / name).write_bytes(spoil((run.folder / name).read_bytes()))
    with pytest.raises(store.DamagedRecordError, match=run.folder.name):
        store.read_record(run.folder)


def test_a_later_format_is_not_mistaken_for_damage(tmp_path):
    (tmp_path / store.RECORD).write_text('{"format_version": 4}')
    with pytest.raises(ValueError, match="Upgrade"):
        store.read_record(tmp_path)


def test_setting_aside_deletes_nothing(tmp_path):
    for text in ("first", "second"):
        (tmp_path / store.MODEL).write_text(text)
        store.set_aside(tmp_path)
    assert [p.read_text() for p in sorted(tmp_path.glob("replaced*/*"))] == ["first", "second"]


def test_without_flock_a_run_is_refused_and_not_left_locked(tmp_path, monkeypatch):
    run = store.Run(ProbPSENNConfig(), "data", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOSYS, "No flock")))
        with pytest.raises(OSError, match="has no flock"), run.lock():
            pass
    assert not run.is_locked()

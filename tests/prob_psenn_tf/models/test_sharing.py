"""What leaves with a model: in its file, in a pickle, and in a forked process."""

import copy
import hashlib
import multiprocessing
import pickle

import numpy as np
import pytest

import prob_psenn_tf as pp
from tests.helpers import call, stored_arrays

pytestmark = pytest.mark.slow

LABELS = np.arange(240) // 2 % 2
VECTORS = np.random.default_rng(0).normal(size=(240, 5)) + 3 * LABELS[:, None]
PATIENTS = np.array([f"P{index // 2:04d}" for index in range(240)])


@pytest.fixture(scope="module")
def model():
    return pp.fit((VECTORS, LABELS, PATIENTS), groups=PATIENTS, verbose=0)


def test_a_file_holds_no_digest_and_no_order_of_names(model, tmp_path):
    model.save(tmp_path / "model.keras")
    content = (tmp_path / "model.keras").read_bytes()
    for text in (*map(str.encode, PATIENTS), *(row.tobytes() for row in np.float32(VECTORS))):
        assert hashlib.sha256(text).digest()[:8] not in content
    arrays = stored_arrays(tmp_path / "model.keras")
    assert (np.diff(arrays["calibration.own"]) >= 0).all()
    assert (np.diff(arrays["calibration.familiar"]) >= 0).all()
    assert list(dict.fromkeys(arrays["calibration.groups"])) == list(range(120))


def test_the_file_alone_keeps_every_promise(model, tmp_path):
    model.save(tmp_path / "model.keras")
    promise = {"error_rate": 0.1, "coverage": 0.95, "per_class": True}
    whole, bare = (m.assess(VECTORS, **promise) for m in (model, pp.load(tmp_path)))
    np.testing.assert_array_equal(bare.decision.needed, whole.decision.needed)
    np.testing.assert_array_equal(bare.decision.abstain, whole.decision.abstain)
    np.testing.assert_array_equal(bare.shortlist, whole.shortlist)


def test_a_run_knows_what_it_has_seen_and_its_file_alone_says_that_it_does_not(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=VECTORS, y_train=LABELS, groups_train=PATIENTS)
    call("train", "--dataset=a.npz", "--workdir=run", cwd=tmp_path)
    flags = "--dataset=a.npz", "--split=all"
    for checkpoint in ("run", "run/model.keras"):
        out, _ = call("evaluate", f"--checkpoint={checkpoint}", *flags, cwd=tmp_path)
        assert "Left out: 192 example" in out
    (tmp_path / "run/model.keras").rename(tmp_path / "sent.keras")
    assert "flatter" in call("evaluate", "--checkpoint=sent.keras", *flags, cwd=tmp_path)[0]


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_has_the_examples(model, copied, tmp_path):
    assert str(copied(model).explain(VECTORS[0])) == str(model.explain(VECTORS[0]))
    assert str(copied(model.explain(VECTORS[0]))) == str(model.explain(VECTORS[0]))
    model.save(tmp_path / "model.keras")
    assert b"P0000" not in (tmp_path / "model.keras").read_bytes()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_told_what_to_do_and_does_not_hang(model):
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(ValueError, match="spawn"),
    ):
        pool.apply_async(model.assess, [VECTORS]).get(60)

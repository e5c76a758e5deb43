import csv
import dataclasses

import pytest

from experiments.runs import store
from experiments.studies import published
from experiments.studies.formats import DASH, Table
from experiments.studies.reproduction import agreement, clipping, margins, paper, tables
from prob_psenn_tf.training import presets
from tests.helpers import ROOT, write_record

PROTOCOL = paper.Protocol(("mnist",), ("psenn_m15", "prob_psenn_l10_mlp"), seeds=2)


@pytest.fixture
def records(tmp_path):
    made_up = {
        ("prob_psenn_l10_mlp", 0): ([1, 1, 1, 0], [0.1, 0.95, 0.97, 1.0]),
        ("prob_psenn_l10_mlp", 1): ([1, 0, 1, 0], [0.1, 0.2, 0.3, 0.96]),
        ("psenn_m15", 0): ([1, 1, 0, 1], None),
        ("psenn_m15", 1): ([0, 1, 1, 0], None),
    }
    configs = {PROTOCOL.config(name, "mnist", seed): v for (name, seed), v in made_up.items()}
    return {c: write_record(store.run_in(tmp_path, c, "data"), *v) for c, v in configs.items()}


@pytest.mark.parametrize(
    ("number", "means", "counts"),
    [
        (1, [62.5, 62.5], [2, 2]),
        (2, [62.5, 75, (100 + 200 / 3) / 2], [2, 2, 2]),
        (3, [12.5, 37.5], [2, 2]),
        (4, [0, (100 / 3 + 50) / 2, 75, 100 / 6], [1, 2, 2, 2]),
    ],
)
def test_cells_have_the_known_answers(records, number, means, counts):
    lines = list(csv.DictReader(tables.build(number, PROTOCOL, records).csv().splitlines()))
    assert [float(line["mean"]) for line in lines] == pytest.approx(means)
    assert [int(line["n"]) for line in lines] == counts
    assert list(lines[0])[-5:] == ["paper_mean", "paper_std", "mean", "std", "n"]


def test_ours_stands_beside_the_papers_with_dashes_for_what_is_missing(records):
    assert tables.build(1, PROTOCOL, records).rows[0][1:] == ["62.50 ± 17.68 (n=2)", "98.99 ± 0.11"]
    assert tables.build(4, PROTOCOL, records).rows[0][2] == f"0.00 ± {DASH} (n=1)"
    empty = tables.build(4, PROTOCOL, {})
    assert empty.rows[0][2] == f"{DASH} (n=0)"
    assert "nan" not in (empty.markdown() + empty.csv() + empty.latex()).lower()


def test_a_shortened_protocol_and_the_deviations_are_stated():
    full = " ".join(tables.build(1, paper.Protocol(), {}).notes)
    assert "Shortened" not in full
    assert "squared distances" in full
    assert "1,500" in full
    short = tables.build(1, paper.Protocol(seeds=1, epochs=2, psenn_epochs=3), {}).notes[0]
    assert "1 seed" in short
    assert "Prob-PSENN trained for 2" in short
    assert " PSENN trained for 3" in short


def test_the_default_is_the_papers_grid_seed_by_seed():
    protocol = paper.Protocol()
    configs = protocol.configs(1)
    assert [c.seed for c in dict.fromkeys(configs)] == sorted(list(range(10)) * 33)
    assert all(set(protocol.configs(number)) <= set(configs) for number in (2, 3, 4))
    assert [len(protocol.rows(number)) for number in (1, 2, 3, 4)] == [11, 12, 8, 4]


@pytest.mark.parametrize(
    ("row", "settings"),
    [("prob_psenn_l10_cnn", {"preset": "paper"}), ("psenn_m15", {"model": "psenn"})],
)
def test_the_defaults_are_the_tables_rows_and_their_published_records_are_found(row, settings):
    config = presets.resolve({"dataset": "mnist", **settings})
    assert config == paper.Protocol().config(row, "mnist")
    record = published.read(ROOT / "results")[config]
    run = store.run_in(ROOT / "results", config, record.fingerprint)
    assert run.folder == record.folder
    assert run.owns(record.content)
    assert (config.epochs, getattr(config, "int_floor", None)) in ((30, None), (200, None))


def test_a_run_counts_as_collapsed_only_if_it_ends_so(tmp_path):
    curves = [(0.8, 0.9, 0.83), (0.9, 0.5, 0.89), (0.7, 0.8, 0.9)]
    protocol = paper.Protocol(("mnist",), ("prob_psenn_l5_mlp",), seeds=5)
    records = {
        config: write_record(store.run_in(tmp_path, config, "data"), [1], curve=curve)
        for config, curve in zip(protocol.configs(1), curves, strict=False)
    }
    assert "1 of its 3 runs ended collapsed" in tables.build(1, protocol, records).notes[-1]


def test_the_notes_count_only_the_runs_behind_the_cells(records):
    del records[PROTOCOL.config("psenn_m15", "mnist", 1)]
    alone, paired = (" ".join(tables.build(n, PROTOCOL, records).notes) for n in (3, 4))
    assert "at most 2 seeds" in alone
    assert "of its 2 runs" in alone
    assert "at most 1 seed " in paired
    assert "of its 1 run " in paired


def test_one_whole_row_does_not_hide_that_another_is_short(tmp_path):
    protocol = paper.Protocol(("mnist",), ("psenn_m10", "psenn_m15"))
    records = {c: write_record(store.run_in(tmp_path, c, "data"), [1]) for c in protocol.configs(1)}
    assert "Shortened" not in tables.build(1, protocol, records).notes[0]
    records.popitem()
    assert "fewer than the paper's 10 seeds" in tables.build(1, protocol, records).notes[0]


def test_agreement_counts_measured_cells_on_either_side_of_the_papers(tmp_path):
    # The paper's 90.93 ± 0.41, 91.11 ± 0.47 and 91.15 ± 0.53: at the edge, too high and too low.
    right = {"psenn_m15": 9011, "psenn_m10": 9206, "psenn_m20": 9008}
    protocol = paper.Protocol(seeds=1)
    configs = {protocol.config(name, "kmnist"): n for name, n in right.items()}
    records = {
        config: write_record(store.run_in(tmp_path, config, "data"), [1] * n + [0] * (10000 - n))
        for config, n in configs.items()
    }
    (row,) = agreement.build(records).rows
    assert row == ["1 of 3", "0 of 0", "0 of 0", "0 of 0", "1 of 3"]


def test_the_floor_is_set_beside_the_best_and_the_last_epoch(tmp_path):
    free = paper.Protocol().config("prob_psenn_l5_mlp", "mnist")
    floored = dataclasses.replace(free, **paper.CLIPPED)
    records = {
        floored: write_record(store.run_in(tmp_path, floored, "data"), [1]),
        free: write_record(store.run_in(tmp_path, free, "data"), [1, 0], last_test_accuracy=20),
    }
    first, second, *_ = clipping.worth(records).rows
    assert [cell.split()[0] for cell in first[2:]] == ["97.55", "100.00", "50.00", "20.00"]
    assert second[3:] == [f"{DASH} (n=0)"] * 3


def test_users_text_stays_text():
    text = "=a|b_50% <i>\\x"
    table = Table("name", "Title", ["Data"], [[text]], [{"dataset": text, "label": "-1"}])
    assert r"=a\|b_50% \<i>\\x" in table.markdown()
    assert r"=a$|$b\_50\% $<$i$>$\textbackslash{}x" in table.latex()
    assert table.csv().splitlines()[1] == f"'{text},-1"


def test_margins_are_differences_of_means_and_blank_without_a_run(tmp_path):
    made_up = {"prob_psenn_l10_cnn": [1, 1, 1, 0], "psenn_m15": [1, 1, 0, 0]}
    protocol = paper.Protocol(seeds=1)
    configs = {protocol.config(name, "kmnist"): v for name, v in made_up.items()}
    records = {c: write_record(store.run_in(tmp_path, c, "data"), v) for c, v in configs.items()}
    rows = margins.build(tables.build(1, protocol, records)).rows
    ours, published = (row[2:] for row in rows if row[0] == "Prob-PSENN (l=10, CNN)")
    # The paper has 98.28, 89.47 and 89.06 for this row, and 98.99, 90.10 and 90.93 for PSENN.
    assert ours == [DASH, "-0.71", DASH, "-0.63", "+25.00", "-1.87"]
    assert published == [DASH, "-0.71", DASH, "-0.63", "-15.93", "-1.87"]

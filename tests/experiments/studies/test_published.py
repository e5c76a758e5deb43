"""The tables in the repository are the ones that its records give."""

import json

from experiments.runs import store
from experiments.studies import measurements, published
from experiments.studies.claims import tables as claims_tables
from experiments.studies.recommended import tables as recommended_tables
from experiments.studies.reproduction import paper
from tests.helpers import ROOT, write_record

RESULTS = ROOT / "results"


def test_tables_and_pages_match_the_records(tmp_path):
    built = published.build(RESULTS)
    for table in built.values():
        table.write(tmp_path)

    def read(folder):
        return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[!.]*")}

    assert read(RESULTS / "tables") == read(tmp_path), "Run `make results`."
    for page in published.pages(ROOT):
        text = page.read_text(encoding="utf-8")
        assert text == published.with_tables(text, built), f"Run `make results` for {page.name}."


def test_records_are_small_and_hold_no_weights():
    files = [path for path in RESULTS.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 15e6
    assert {path.name for path in RESULTS.glob("runs/*/*")} == {store.RECORD, store.OUTPUTS}


def test_adding_takes_each_finished_record_once(tmp_path):
    config = paper.Protocol().config("prob_psenn_l10_cnn", "mnist")
    write_record(store.run_in(tmp_path / "work", config, "data"), [1, 0], [0, 1])
    (tmp_path / "work/runs/unfinished").mkdir()
    assert [published.add(tmp_path / "work", tmp_path / "results") for _ in range(2)] == [1, 0]
    assert "50.00 ±" in published.build(tmp_path / "results")["headline"].markdown()


def test_publishing_moves_no_input_across_a_threshold(tmp_path):
    config = paper.Protocol().config("prob_psenn_l10_cnn", "mnist")
    u_e = [0.95, 0.95001, 0.99, 0.99001]
    write_record(store.run_in(tmp_path / "work", config, "data"), [1] * 4, u_e)
    published.add(tmp_path / "work", tmp_path / "results")
    table = published.build(tmp_path / "results")["table3"].markdown()
    assert "U_E > 0.99 | 25.00 ±" in table
    assert "U_E > 0.95 | 75.00 ±" in table


def test_new_lines_replace_those_of_their_model_and_leave_the_rest(tmp_path):
    def write(folder, machine, *lines):
        lines = [dict(zip(("label", "name", "seed"), x, strict=True)) for x in lines]
        (path := tmp_path / folder / "compare.json").parent.mkdir()
        path.write_text(json.dumps({"environment": machine, "lines": lines}))
        return path

    old = write(
        "old", "then", ("b", "ours", 0), ("b", "ours", 1), ("b", "rival", 0), ("a", "ours", 0)
    )
    measurements.merge(write("new", "now", ("b", "ours", 5)), old)
    assert [tuple(line.values()) for line in measurements.read(old)] == [
        ("then", "b", "rival", 0),
        ("b", "ours", 5),
        ("then", "a", "ours", 0),
    ]


def test_a_claim_measured_later_takes_its_place_in_the_order_of_table1():
    runs = [("b", "prob_psenn_l10_cnn"), ("a", "prob_psenn_l5_mlp"), ("b", "psenn_m50")]
    lines = [
        {"label": label, "name": name, "metrics": {"variety": variety}, "config": {"epochs": 1}}
        for variety, (label, name) in enumerate(runs)
    ]
    (table,) = claims_tables.build(lines)
    assert [x["variety"] for x in table.data] == [2, 0, 1]


def test_a_doubtful_change_is_set_beside_the_preset_on_the_other_data_that_has_it():
    runs = [("a", "space", 0), ("b", "calibration", 2), ("b", "mixtures", 3), ("b", "preset", 4)]
    runs += [("c", "preset", 1)]
    lines = [
        {"label": label, "name": name, "metrics": {"nll": nll}, "config": {"epochs": 1}}
        for label, name, nll in runs
    ]
    (table,) = (t for t in recommended_tables.ablation(lines) if t.name == "doubtful")
    assert [(x["undone"], x["nll"]) for x in table.data] == [("Nothing", 4), ("Calibration", 2)]

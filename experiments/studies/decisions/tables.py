"""The tables of `decisions`: a column for each dataset, and for each head."""

from experiments.studies.formats import Lines, Table, count
from experiments.studies.photos.tables import by_label, by_metric

_PROMISES = {
    f"{who}{metric}": (other if who else title, digits)
    for metric, title, digits in (
        ("exceeded_0.02", "At 2%: splits whose errors exceed it (%)", 0),
        ("answered_0.02", "At 2%: answered (%) ↑", 1),
        ("exceeded_0.05", "At 5%: splits whose errors exceed it (%)", 0),
        ("answered_0.05", "At 5%: answered (%) ↑", 1),
        ("coverage", "At 95%: shortlists that hold the label (%)", 1),
        ("size", "At 95%: classes on a shortlist ↓", 3),
    )
    for who, other in (
        ("", ""),
        ("mapie_head_", "MAPIE on our head"),
        ("mapie_", "MAPIE on logistic regression"),
    )
}

_SIZES = (5, 10, 20, 40, 80)

_DOUBT = {
    **{f"epistemic_{n}": (f"Mean epistemic, {n} photos a class", 4) for n in _SIZES},
    "epistemic_few": ("Mean epistemic of one class with 5 photos", 4),
    "epistemic_many": ("Mean epistemic of the others, with 80", 4),
    **{f"u_e_{n}": (f"Mean U_E, {n} photos a class", 2) for n in _SIZES},
    "ece_5": ("Calibration error (%), 5 photos a class ↓", 1),
    "ece": ("Calibration error (%), all photos ↓", 1),
    "ece_wrong": ("Calibration error (%), 5% wrong labels ↓", 1),
    **{f"lead_{n}": (f"Points above logistic regression, {n} a class ↑", 1) for n in (5, 10)},
}


def build(lines: Lines) -> list[Table]:
    promised, doubted = (by_label([x for x in lines if ("splits" in x) == own]) for own in (1, 0))
    seeds = count(len(next(iter(doubted.values()))), "seed")
    tables = [
        Table(
            "doubt",
            "Doubt and data",
            ["", *doubted],
            *by_metric(_DOUBT, doubted),
            [f"Mean ± standard deviation over {seeds}."],
        )
    ]
    if promised:
        splits = {label.endswith(", parts"): own[0]["splits"] for label, own in promised.items()}
        heads = {False: "for the whole-image head", True: "with parts"}
        means = (f"{number} random splits {heads[parts]}" for parts, number in splits.items())
        note = f"The mean of {', and of '.join(means)}."
        tables += [
            Table("promises", "Promises", ["", *promised], *by_metric(_PROMISES, promised), [note])
        ]
    return tables

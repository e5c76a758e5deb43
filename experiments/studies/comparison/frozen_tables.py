"""The tables of `compare` on photographs and embeddings: a column for each head."""

from experiments.studies.formats import Lines, Summary, Table, count, number
from experiments.studies.photos.tables import by_label

COLUMNS = {
    "parts": "Prob-PSENN, parts",
    "parts_points": "PSENN, parts",
    "whole": "Prob-PSENN",
    "whole_points": "PSENN",
    "logistic": "Logistic regression",
}

# Title and decimals.
_ROWS = {
    "accuracy": ("Accuracy, out of fold (%) ↑", 1),
    "gain": ("Gain over the first column (points)", 1),
    "test": ("Accuracy, test split (%) ↑", 1),
    "ece": ("Calibration error, out of fold (%) ↓", 1),
    "nll": ("NLL, out of fold ↓", 3),
    "finds_errors": ("Finds its errors, out of fold: by probability ↑", 3),
    "finds_errors_total": ("Finds its errors, in testing: by entropy ↑", 3),
    "finds_errors_epistemic": ("The same, by epistemic uncertainty ↑", 3),
    "finds_errors_explanation_aleatoric": ("The same, by ambiguity (U_A) ↑", 3),
    "finds_errors_explanation_epistemic": ("The same, by unfamiliarity (U_E) ↑", 3),
    "seconds": ("Training in all folds (s) ↓", 1),
}


def build(lines: Lines) -> list[Table]:
    return [_table(label, own) for label, own in by_label(lines).items()]


def _table(label: str, lines: Lines) -> Table:
    columns = {name: own for name in COLUMNS if (own := [x for x in lines if x["name"] == name])}
    rows, data = [], []
    for metric, (title, digits) in _ROWS.items():
        rows.append([title])
        for name, own in columns.items():
            value, low, high, margin = (
                Summary.of(x["metrics"].get(metric + end) for x in own).mean
                for end in ("", "_low", "_high", "_margin")
            )
            text = "" if value is None else number(value, digits)
            text += "" if low is None else f" ({number(low, digits)} to {number(high, digits)})"
            rows[-1].append(text + ("" if margin is None else f" ± {number(margin, digits)}"))
            figures = {"mean": value, "low": low, "high": high, "margin": margin}
            data.append({"metric": metric, "model": name, **figures})

    first, (tried, tested) = lines[0], lines[0]["examples"]
    note = (
        f"{first['backbone'] or 'Embeddings'}; {count(len(lines) // len(columns), 'seed')}; "
        f"{tried:,} examples in {first['folds']} folds, and {tested:,} to test. Intervals and "
        "margins are 95%. PSENN is the same head with point prototypes. Finding errors is an "
        "AUROC, where guessing gives 0.5. A blank does not apply."
    )
    header = ["", *(COLUMNS[name] for name in columns)]
    return Table(f"compare_{label}", f"All heads on {label}", header, rows, data, [note])

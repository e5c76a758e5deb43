"""The tables of `claims`: one on the prototypes, and one on U_E."""

from experiments.studies.formats import Lines, Table, count, dataset_title, number
from experiments.studies.lines import in_order
from experiments.studies.reproduction import paper
from experiments.studies.reproduction.tables import model_title

CONFIGURATIONS = ("psenn_m15", "prob_psenn_l5_mlp", "prob_psenn_l10_mlp", "prob_psenn_l10_cnn")

# Title and decimals. A metric named "high:kmnist" is "high:" of K-MNIST's images.
_PROTOTYPES = {
    "validity": ("Validity (%)", 1),
    "validity_real": ("Of real images", 1),
    "variety": ("Variety", 3),
    "variety_real": ("Of real images", 3),
}
_UNCERTAINTY = {
    "from_uniform": ("Distance from uniform", 3),
    "high": ("U_E > 0.95 (%)", 1),
    "high:": ("Of {} images", 1),
    "redraw_accuracy": ("A redraw moves accuracy by (points)", 2),
    "redraw_u_e": ("And U_E by", 3),
}


def build(lines: Lines) -> list[Table]:
    lines = in_order(lines, paper.CONFIGURATIONS)
    tables = [_table("claims_prototypes", "Typical and varied prototypes", lines, _PROTOTYPES)]
    if ours := [line for line in lines if "high" in line["metrics"]]:
        tables += [_table("claims_uncertainty", "The spread of U_E", ours, _UNCERTAINTY)]
    return tables


def _table(name: str, title: str, lines: Lines, kinds: dict[str, tuple[str, int]]) -> Table:
    measured = sorted({metric for line in lines for metric in line["metrics"]})
    columns = {
        metric: (heading.format(dataset_title(metric.partition(":")[2])), digits)
        for kind, (heading, digits) in kinds.items()
        for metric in measured
        if "".join(metric.partition(":")[:2]) == kind
    }
    rows, data = [], []
    for line in lines:
        values = {metric: line["metrics"].get(metric) for metric in columns}
        cells = (number(values[metric], digits) for metric, (_, digits) in columns.items())
        rows.append([dataset_title(line["label"]), model_title(line["name"]), *cells])
        data.append({"dataset": line["label"], "configuration": line["name"], **values})
    header = ["Trained on", "Model", *(heading for heading, _ in columns.values())]
    lengths = dict.fromkeys(
        f"{model_title(x['name']).split()[0]} {count(x['config']['epochs'], 'epoch')}"
        for x in lines
    )
    return Table(name, title, header, rows, data, [f"Test split, seed 0; {', '.join(lengths)}."])

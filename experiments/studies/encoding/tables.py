"""The tables of `encoding`."""

import dataclasses

from experiments.studies.formats import Lines, Summary, Table, count, dataset_title, plus_minus

_MODELS = {"plain": "Plain", "variational": "Variational"}
_SCORES = {
    "total": "Total",
    "aleatoric": "Aleatoric",
    "epistemic": "Epistemic",
    "explanation_aleatoric": "U_A",
    "explanation_epistemic": "U_E",
    "encoding": "Encoding",
    "encoding_share": "Encoding's share",
    "five": "The paper's five together",
    "seven": "All seven together",
}
_MEASURES = {
    "accuracy": "Accuracy (%) ↑",
    "ece": "Expected calibration error (%) ↓",
    "validity": "Prototype validity (%) ↑",
}
_COLUMNS = {"mean": "Mean", "spearman": "Rank correlation with the share"}


def build(lines: Lines) -> list[Table]:
    runs = {model: [x["metrics"] for x in lines if x["name"] == model] for model in _MODELS}
    config, seeds = lines[0]["config"], count(len(runs["plain"]), "seed")
    note = (
        f"{dataset_title(config['dataset'])}, test split, {count(config['epochs'], 'epoch')}; "
        f"mean ± standard deviation over {seeds}."
    )

    def table(name: str, title: str, header: list[str], cells: dict, digits: int) -> Table:
        """`cells` has each row's model and metrics, by the row's first cells."""
        rows, data = [], []
        for start, (model, names) in cells.items():
            own = {n: Summary.of(run.get(n) for run in runs[model]) for n in names}
            if any(summary.n for summary in own.values()):
                rows.append([*start, *(plus_minus(s.mean, s.std, digits) for s in own.values())])
                data += [{"model": model, "metric": n} | dataclasses.asdict(own[n]) for n in own]
        return Table(name, title, header, rows, data, [note])

    measured = (metric.partition(":")[2] for line in lines for metric in line["metrics"])
    tasks = [task for task in dict.fromkeys(measured) if task and task not in _COLUMNS]
    models = {(title,): (model, _MEASURES) for model, title in _MODELS.items()}
    scores = {
        (_MODELS[model], title): (model, [f"{score}:{kind}" for kind in (*_COLUMNS, *tasks)])
        for model in _MODELS
        for score, title in _SCORES.items()
    }
    header = ["Model", "Score", *_COLUMNS.values()]
    header += [f"AUROC for {dataset_title(task)} ↑" for task in tasks]
    return [
        table("encoding_models", "Both encoders", ["Model", *_MEASURES.values()], models, 2),
        table("encoding_scores", "What each score finds", header, scores, 3),
    ]

"""The tables of `marks`."""

from experiments.studies.formats import Lines, Table, number

RELIED_ON = 5
"""By how many points a mark must raise the share of the test photos that get its class."""


def build(lines: Lines) -> list[Table]:
    def counts(own: Lines) -> list[str]:
        relied = [x["metrics"] for x in own if x["metrics"]["drawn"] >= RELIED_ON]
        flagged = sum(x["metrics"]["flagged"] > 0 for x in own)
        return list(
            map(str, (len(own), flagged, len(relied), sum(x["flagged"] > 0 for x in relied)))
        )

    cases = dict.fromkeys(map(_case, lines))
    rows = [[case, *counts([x for x in lines if _case(x) == case])] for case in cases]
    header = ["Mark", "Planted", "Flagged", "Relied on", "Of those, flagged"]
    data = [
        {**{k: v for k, v in x.items() if k != "metrics"}, "mended": "", **x["metrics"]}
        for x in lines
    ]
    data = [dict(sorted(line.items())) for line in data]
    mended = [
        [
            f"{x['label']}: {_case(x)}",
            *(number(x["metrics"][k], 0) for k in ("never", "misled", "mended")),
        ]
        for x in lines
        if "mended" in x["metrics"]
    ]
    titles = ["", "Never saw a mark", "Trained with it", "After ignoring its flag's box"]
    return [
        Table("marks", "Planted marks", header, [*rows, ["All", *counts(lines)]], data),
        Table(
            "ignoring",
            "Accuracy after the mark moves to the other classes (%)",
            titles,
            mended,
            data,
        ),
    ]


def _case(line: dict[str, object]) -> str:
    return f"{line['kind']}, {'moving' if line['moves'] else 'fixed'}"

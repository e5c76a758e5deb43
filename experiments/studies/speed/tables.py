"""The table of `benchmark`."""

from experiments.studies.formats import Lines, Table


def build(lines: Lines) -> list[Table]:
    columns = ("work", "ours", "baseline", "result")
    rows = [[x[column] for column in columns] for x in lines]
    data = [dict(zip(columns, row, strict=True)) for row in rows]
    return [Table("benchmark", "Speed", [c.capitalize() for c in columns], rows, data)]

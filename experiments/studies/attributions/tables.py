"""The table of `attributions`."""

from experiments.studies.formats import Lines, Table, number


def build(lines: Lines) -> list[Table]:
    header = ["Data", "Method", "Explains", "Features", "Its accuracy (%)"]
    header += ["Faithfulness ↑", "Instability ↓", "Relative instability ↓"]
    rows = [
        [x["data"], x["method"], x["explains"], str(x["features"]), number(x["accuracy"])]
        + [number(x[name], 3) for name in ("faithfulness", "instability", "relative_instability")]
        for x in lines
    ]
    sizes = ", ".join(dict.fromkeys(f"{x['examples']} of {x['data']}" for x in lines))
    samples = max(x["samples"] for x in lines)
    note = f"One seed. Means over test examples: {sizes}. LIME and SHAP draw {samples} masks."
    return [Table("attributions", "SENN beside post-hoc attributions", header, rows, lines, [note])]

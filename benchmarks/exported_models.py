"""Whether the default exported model admits a table's optimum, by exact substitution.

    python benchmarks/exported_models.py TABLE.csv ...

The model is written as an LP file and read back by HiGHS. Each of the file's numbers is then taken
as the exact fraction that its float is.
"""

import argparse
import tempfile
from fractions import Fraction
from pathlib import Path

import highspy

import maxagree as ma


def value_in_file(path: Path, start: dict[str, Fraction]) -> Fraction | None:
    """The objective at these values, or None if they break a row or a limit."""
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    lp = highs.getLp()
    starts, rows, entries = lp.a_matrix_.start_, lp.a_matrix_.index_, lp.a_matrix_.value_
    # The limits are rounded to floats too, so a value at its limit moves a little inside.
    values = [start[name] for name in lp.col_names_]
    values = [x if isinstance(x, int) else x * (1 - Fraction(1, 10**12)) for x in values]
    sums = [Fraction(0)] * lp.num_row_
    for j, value in enumerate(values):
        for k in range(starts[j], starts[j + 1]):
            sums[rows[k]] += Fraction(entries[k]) * value
    limits = zip(
        [*lp.row_lower_, *lp.col_lower_],
        sums + values,
        [*lp.row_upper_, *lp.col_upper_],
        strict=True,
    )
    if all(low <= x <= high for low, x, high in limits):
        return sum(Fraction(cost) * x for cost, x in zip(lp.col_cost_, values, strict=True))
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    for table in parser.parse_args().tables:
        model = ma.read(table).formulate()
        with tempfile.TemporaryDirectory() as folder:
            model.write(path := Path(folder, "model.lp"))
            value = value_in_file(path, model.start) if model.start else "-"
        print(Path(table).stem, value, repr(model), flush=True)


if __name__ == "__main__":
    main()

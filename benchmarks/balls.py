"""The searches for balls side by side, as the dimension grows.

    python benchmarks/balls.py [TABLE RADIUS]... [--time-limit S]

Without tables it draws Gaussian clouds, with radii that hold a given share around the origin.
The last clouds have many points and small radii.
"""

import argparse
from collections.abc import Iterator

import numpy as np

import maxagree as ma


def clouds() -> Iterator[tuple[str, ma.DOB]]:
    for d in (3, 5, 7, 9, 12, 50):
        for m, share in ((500, 0.005), (100, 0.3), (100, 0.85), (500, 0.5)):
            points = np.random.default_rng(d).normal(size=(m, d)).round(3)
            radius = np.quantile(np.linalg.norm(points, axis=1), share).round(2)
            yield f"{m} x {d}, share {share}", ma.DOB(points, radius)
    for d, radius in ((2, 0.002), (2, 0.01), (3, 0.01)):
        points = np.random.default_rng(d).random((200_000, d))
        yield f"200000 x {d}, radius {radius}", ma.DOB(points, radius)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE RADIUS")
    parser.add_argument("--time-limit", type=float, default=20)
    arguments = parser.parse_args()
    given = [
        (f"{table[-24:]} at {radius}", ma.DOB(ma.read(table, problem="dob").points, radius))
        for table, radius in zip(arguments.tables[::2], arguments.tables[1::2], strict=True)
    ]
    problems = dict(given or clouds())
    print(
        ma.bench(problems, ["auto", "boxes", "reach", "conflicts"], time_limit=arguments.time_limit)
    )


if __name__ == "__main__":
    main()

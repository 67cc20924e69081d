"""Formulas and cuts with structure, beside the engines and the programs that know that structure.

python benchmarks/structured.py [PATH ...] [--time-limit S] [--cliquer PROGRAM]
    [--peer "PROGRAM ARGUMENT {}"]

A PATH is a formula, a graph, or a folder of them; without one, families are generated. Cliquer gets
the complement of each formula's graph of two-variable clauses. Another peer gets each file of a
graph in place of {}. Only a peer's time is shown.
"""

import argparse
import shlex
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import networkx as nx
import numpy as np
from max2sat import band, files, independent_set, measure_peer

import maxagree as ma


def weighted(graph: nx.Graph, deviation: float = 10**5) -> ma.MaxCut:
    """Normal weights, as in a spin glass. With a deviation of 0 they are 1 and -1."""
    draws = np.random.default_rng(len(graph)).normal(size=len(graph.edges))
    weights = np.sign(draws) + np.trunc(deviation * draws)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, map(int, weights), strict=True)), "weight")
    return ma.MaxCut(graph)


def torus(*sides: int) -> nx.Graph:
    return nx.grid_graph(sides, periodic=True)


def families() -> Iterator[tuple[str, ma.Problem]]:
    yield "band 20000, width 10", band(20_000, 10)
    yield "geometric graph 5000", ma.MaxCut(nx.random_geometric_graph(5000, 0.015, seed=0))
    for n, m in ((200, 8000), (300, 31_000), (500, 87_000)):
        yield f"independent set {n} x {m}", independent_set(n, m)
    for sides in ((20, 20), (40, 40), (7, 7, 7)):
        yield f"spin glass {' x '.join(map(str, sides))}", weighted(torus(*sides))
    yield "spin glass 100 x 200, signs", weighted(torus(100, 200), 0)


def measure(problem: ma.Problem, limit: float, folder: Path) -> str:
    """One run for the time, and one more for the certificate."""
    began = time.process_time()
    result = ma.solve(problem, time_limit=limit)
    row = f"{result.objective:>18} {result.gap:>6} {result.method:>12}"
    row += f" {time.process_time() - began:7.3f}"
    if result.gap or ma.solve(problem, time_limit=limit, certificate=folder / "proof").gap:
        return row + " " * 16
    began = time.process_time()
    assert ma.check_certificate(problem, folder / "proof") == result.count
    return (
        f"{row} {time.process_time() - began:7.3f} {(folder / 'proof').stat().st_size / 1e3:7.1f}"
    )


def measure_cliquer(program: str, formula: ma.MaxE2Sat, limit: float, folder: Path) -> str:
    graph = nx.empty_graph(range(1, formula.n + 1))
    graph.add_edges_from(np.abs(formula.clauses).tolist())
    edges = list(nx.non_edges(graph))
    lines = [f"p edge {formula.n} {len(edges)}", *(f"e {u} {v}" for u, v in edges)]
    (folder / "graph.clq").write_text("\n".join(lines) + "\n")
    return measure_peer(f"{shlex.quote(program)} -q -q -u {{}}", folder / "graph.clq", limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--time-limit", type=float, default=10)
    parser.add_argument("--cliquer")
    parser.add_argument("--peer", action="append", default=[])
    arguments = parser.parse_args()
    limit = arguments.time_limit
    for method in ("elimination", "cycles", "clauses", "sdp"):  # This loads the kernels.
        ma.solve(weighted(torus(12, 12)), method)
    ma.solve(independent_set(60, 500), "cliques")
    heads = f"{'objective':>18} {'gap':>6} {'method':>12} {'CPU s':>7} {'check':>7} {'kB':>7}"
    print(f"{'':30}{heads} peers, CPU s")
    for source, problem in files(arguments.paths) if arguments.paths else families():
        with tempfile.TemporaryDirectory() as folder:
            cells = [measure(problem, limit, Path(folder))]
            if arguments.cliquer and " cliques " in cells[0]:
                cells.append(measure_cliquer(arguments.cliquer, problem, limit, Path(folder)))
        if isinstance(source, Path) and isinstance(problem, ma.MaxCut):
            cells += [measure_peer(peer, source, limit) for peer in arguments.peer]
        name = source if isinstance(source, str) else source.name
        print(f"{name:30}{' '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()

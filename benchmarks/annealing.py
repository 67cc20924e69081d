"""The cuts that a stopped solve finds on large graphs, beside dwave-samplers' annealer.

python benchmarks/annealing.py GRAPH ... [--seconds S] [--seeds N]

The peer comes from PyPI: pip install dwave-samplers. For each seed it gets one run, with as many
sweeps as fit into the CPU time that the whole call of `solve` took.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

import dimod
from dwave.samplers import SimulatedAnnealingSampler

import maxagree as ma

_VISITS_TO_CALIBRATE = 2 * 10**7


def anneal(graph: ma.MaxCut, model: dimod.BQM, sweeps: int, seed: int) -> tuple[float, float]:
    """The peer's cut, and its CPU seconds."""
    began = time.process_time()
    spins = SimulatedAnnealingSampler().sample(model, num_sweeps=sweeps, seed=seed).first.sample
    seconds = time.process_time() - began
    return graph.cut(ma.Assignment([spins.get(v, 1) > 0 for v in range(graph.n)])), seconds


def compare(graph: ma.MaxCut, limit: float, seeds: int) -> str:
    model = dimod.BQM("SPIN")
    for (u, v), weight in zip(graph.edges.tolist(), graph.own_weights(), strict=True):
        if u != v:
            model.add_quadratic(u, v, float(weight))
    ma.solve(graph, time_limit=limit)  # This loads the kernels.
    sweeps = _VISITS_TO_CALIBRATE // graph.n + 1
    peer_seconds, rows = anneal(graph, model, sweeps, 0)[1], []
    for seed in range(seeds):
        began = time.process_time()
        result = ma.solve(graph, time_limit=limit, seed=seed)
        seconds = time.process_time() - began
        sweeps = int(sweeps * seconds / peer_seconds) + 1
        peer_cut, peer_seconds = anneal(graph, model, sweeps, seed)
        rows.append((result.cut, result.cut_bound, seconds, peer_cut, peer_seconds))
    return "".join(f"{float(mean(column)):12.1f}" for column in zip(*rows, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    titles = "cut", "bound", "CPU s", "peer's cut", "CPU s"
    print(f"{'mean of the seeds':20}", "".join(f"{title:>12}" for title in titles))
    for path in arguments.graphs:
        row = compare(ma.read(path, "maxcut"), arguments.seconds, arguments.seeds)
        print(f"{path.name:20}", row, flush=True)


if __name__ == "__main__":
    main()

"""Small formulas for the searches that use structure, and their optima by enumeration."""

import gzip
import random

import networkx as nx
import numpy as np
import pytest
from weighted_formulas import WEIGHTS, drawn

import maxagree as ma
from maxagree.constraints import Required


def optimum(n, clauses, weights, required=()):
    """None if no assignment satisfies the required clauses."""
    table = np.arange(2**n)[:, None] >> np.arange(n) & 1
    holds = np.array(
        [np.any([table[:, abs(a) - 1] == (a > 0) for a in c], axis=0) for c in clauses]
    )
    counts = (np.array(weights) @ holds)[holds[list(required)].all(axis=0)]
    return int(counts.max()) if len(counts) else None


def _with_optimum(n, clauses, weights, required):
    problem = ma.MaxE2Sat(n, clauses, weights)
    problem = problem.subject_to(Required(required)) if required else problem
    return problem, optimum(n, clauses, weights, required)


def general(seed, most=11):
    """Formulas and cuts of any density. A third of them have required clauses."""
    if seed % 3:
        return drawn(seed, most)
    rng = random.Random(seed)
    n, weight = rng.randint(2, most), rng.choice(list(WEIGHTS.values()))
    clauses = [
        [rng.randint(1, n) * rng.choice((1, -1)) for _ in range(2)]
        for _ in range(rng.randint(n, 5 * n))
    ]
    if seed % 2:
        clauses += [[-a, -b] for a, b in clauses]
    required = rng.sample(range(len(clauses)), rng.randint(1, n))
    return _with_optimum(n, clauses, [weight(rng) for _ in clauses], required)


def independent_set(seed, most=12):
    """Either literal may mean "chosen", and a conflict is required or just heavy enough."""
    rng = random.Random(seed)
    n, weight, density = rng.randint(2, most), rng.choice(list(WEIGHTS.values())), rng.random()
    chosen = [v * rng.choice((1, -1)) for v in range(1, n + 1)]
    clauses, weights, required = [[a, a] for a in chosen], [weight(rng) for _ in chosen], []
    for i in range(n):
        for j in (j for j in range(i) if rng.random() < density):
            if seed % 2 and rng.random() < 0.7:
                required.append(len(clauses))
            clauses.append([-chosen[i], -chosen[j]])
            is_hard = required[-1:] == [len(clauses) - 1]
            weights.append(1 if is_hard else min(weights[i], weights[j]) + rng.choice((0, 1, 99)))
    return _with_optimum(n, clauses, weights, required)


def assert_proved(problem, best, method, path):
    """The method finds this optimum, with and without a certificate, which proves it."""
    for certificate in (None, path):
        result = ma.solve(problem, method, certificate=certificate)
        if best is None:
            assert result.status == "infeasible"
        else:
            assert (result.count, result.status) == (best, "optimal")
    assert ma.check_certificate(problem, path) == best
    return result


def read_lines(path):
    header, *lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return [[header], *map(str.split, lines)]


def check_lines(problem, path, lines):
    text = "".join(" ".join(map(str, words)) + "\n" for words in lines)
    path.write_bytes(gzip.compress(text.encode(), 1))
    return ma.check_certificate(problem, path)


def altered(lines, rng):
    """A copy with one number, or one line, changed."""
    lines = [list(words) for words in lines]
    words = rng.choice([words for words in lines[1:-1] if len(words) > 1])
    k, j, kind = rng.randrange(1, len(words)), rng.randrange(1, len(words)), rng.random()
    old = int(words[k])
    if kind < 0.1:
        lines.remove(words)
    elif kind < 0.25:
        del words[k]
    elif kind < 0.4:
        words[k], words[j] = words[j], words[k]
    elif kind < 0.5:
        words.insert(k, rng.choice([words[j], -1, 0, 1]))
    else:
        words[k] = rng.choice([old + 1, old - 1, old ^ 1, -old, 2 * old, 0, -1, 2**63, -(2**64)])
    return lines


def assert_no_alteration_proves_less(problem, method, path, tries=60):
    """Returns the tags that the certificate has."""
    count, rng = ma.solve(problem, method, certificate=path).count, random.Random(0)
    lines = read_lines(path)
    assert check_lines(problem, path, lines) == count
    lines[-1] = ["end", count - 1]
    for _ in range(tries):
        with pytest.raises(ma.ProofError, match="line"):
            check_lines(problem, path, altered(lines, rng))
    return {words[0] for words in lines[1:]}


def assert_refused(problem, path, steps, message):
    """These lines, in place of the proof of a formula's one part, fail with this message."""
    ma.solve(problem, "clauses", certificate=path)
    part = [["part", *range(1, problem.n + 1)], ["assume"], ["job 0"]]
    lines = [read_lines(path)[0], *part, *([step] for step in steps), ["end", 0]]
    with pytest.raises(ma.ProofError, match=message):
        check_lines(problem, path, lines)


def solved_in_stages(problem, method, folder):
    """The result of runs that are each stopped soon, and share a checkpoint. Then their number."""
    for runs in range(1, 200):
        calls = iter(range(10))

        def stop_soon(now, calls=calls):
            if next(calls, None) is None:
                raise ma.Stop

        files = {"checkpoint": folder / "saved", "certificate": folder / "proof"}
        result = ma.solve(problem, method, progress=stop_soon, **files)
        if files["certificate"].exists():
            assert ma.check_certificate(problem, files["certificate"]) == result.count
            return result, runs
    raise AssertionError("the runs make no progress")


def spin_glass(seed, *sides, heaviest=1):
    """A torus with random weights of both signs."""
    graph, rng = nx.grid_graph(sides, periodic=True), random.Random(seed)
    for edge in graph.edges:
        graph.edges[edge]["weight"] = rng.choice((1, -1)) * rng.randint(1, heaviest)
    return ma.MaxCut(graph)

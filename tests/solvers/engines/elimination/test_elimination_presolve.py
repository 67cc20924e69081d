import itertools
import random

import networkx as nx
import numpy as np
import pytest
from structured_formulas import (
    assert_no_alteration_proves_less,
    assert_proved,
    check_lines,
    general,
    independent_set,
    optimum,
    read_lines,
    solved_in_stages,
)

import maxagree as ma
from maxagree.constraints import MaxErrors, Required
from maxagree.solvers.engines.clauses import ENGINE as CLAUSES
from maxagree.solvers.formulas.presolve import presolve


def formulas(draw, seeds):
    drawn = (draw(seed) for seed in seeds)
    return [(each, best) for each, best in drawn if isinstance(each, ma.MaxE2Sat) and best]


def side_by_side(parts):
    """One formula that is large enough to be presolved, and its optimum."""
    clauses, weights, required, n = [], [], [], 0
    for part, _ in parts:
        required += [len(weights) + row for each in part.constraints for row in each.rows]
        clauses += (part.clauses + n * np.sign(part.clauses)).tolist()
        weights += part.weights.tolist()
        n += part.n
    problem = ma.MaxE2Sat(n, clauses, weights)
    return problem.subject_to(Required(required)), sum(best for _, best in parts)


def light(parts):
    return [(part, best) for part, best in parts if part.weights.max() < 10**8]


def test_every_assignment_of_what_is_left_extends_to_one_as_good():
    reduced_ones = 0
    for problem, _ in formulas(lambda seed: general(seed, most=7), range(150)):
        if (reduced := presolve(problem.clauses, problem.weights)) is None:
            continue
        reduced_ones += 1
        counts = []
        for bits in itertools.product([False, True], repeat=problem.n):
            values = np.array(bits)
            holds = (values[np.abs(reduced.clauses) - 1] == (reduced.clauses > 0)).any(axis=1)
            counts.append(int(reduced.weights[holds].sum()) + reduced.offset)
            reduced.extend(values)
            holds = (values[np.abs(problem.clauses) - 1] == (problem.clauses > 0)).any(axis=1)
            assert problem.weights[holds].sum() == counts[-1]
        assert max(counts) == optimum(problem.n, problem.clauses, problem.weights)
    assert reduced_ones > 50


@pytest.mark.parametrize("draw", [general, independent_set])
@pytest.mark.parametrize("method", ["auto", "clauses"])
def test_presolved_formulas_with_required_clauses_are_proved(draw, method, tmp_path):
    problem, best = side_by_side(light(formulas(draw, range(200))))
    assert_proved(problem, best, method, tmp_path / "proof")
    assert ["presolve"] in [words[:1] for words in read_lines(tmp_path / "proof")]


def test_a_part_under_a_cap_stays_out_of_it(tmp_path):
    capped = ma.MaxE2Sat(2, [(1, 1), (-1, -1), (1, 2), (-2, -2), (-1, 2)], [1, 5, 1, 1, 1])
    problem, best = side_by_side([(capped, 3), *light(formulas(general, range(200)))])
    assert_proved(problem.subject_to(MaxErrors(1, [0, 2, 3])), best, "auto", tmp_path / "proof")


def test_stars_of_odd_weights_become_triangles(tmp_path):
    """The Petersen graph's greatest cut has 12 of its 15 edges."""
    graph = nx.disjoint_union_all([nx.petersen_graph()] * 12)
    result = assert_proved(ma.MaxCut(graph), 12 * 12, "clauses", tmp_path / "proof")
    assert result.cut == 144 and len(read_lines(tmp_path / "proof")[2]) > 30


def test_an_independent_set_stays_one():
    rng, graph = random.Random(0), nx.gnp_random_graph(90, 0.4, seed=0)
    graph.add_edges_from((v, rng.randrange(90)) for v in range(90, 120) for _ in range(1 + v % 2))
    clauses = [*((-u - 1, -v - 1) for u, v in graph.edges), *((v + 1,) for v in graph)]
    result = ma.solve(ma.MaxE2Sat(120, clauses, [2] * len(graph.edges) + [1] * 120), "cliques")
    assert (result.status, result.notes) == ("optimal", ())


def test_an_independent_set_of_a_thin_graph_is_presolved():
    graph = nx.convert_node_labels_to_integers(nx.cycle_graph(201), 1)
    clauses = np.array([*((-u, -v) for u, v in graph.edges), *((v, v) for v in graph)])
    reduced = presolve(clauses, np.array([2] * 201 + [1] * 201))
    assert len(reduced.clauses) == 0 and reduced.offset == 2 * 201 + 100


def test_no_alteration_proves_less_than_the_optimum(tmp_path):
    problem = ma.MaxCut(nx.gnm_random_graph(130, 190, seed=0))
    tags = assert_no_alteration_proves_less(problem, "elimination", tmp_path / "proof")
    assert tags >= {"presolve", "eliminate", "add", "order"}


@pytest.mark.parametrize(
    ("eliminated", "added", "message"),
    [
        ([1], [], "too many neighbours"),
        ([6], [], "no such variable"),
        ([], [1, 2, 1], "not what is left"),
        ([], [1, 2, 1, 1, 2, -1], "weighted clause"),
        ([], [1, 2], "two literals and a weight"),
        ([], [], "but less is claimed"),
    ],
)
def test_each_rule_is_checked(eliminated, added, message, tmp_path):
    problem, path = ma.MaxCut(nx.complete_graph(5)), tmp_path / "proof"
    ma.solve(problem, "clauses", certificate=path)
    steps = [["presolve", 1, 2, 3, 4, 5], ["eliminate", *eliminated], ["add", *added]]
    with pytest.raises(ma.ProofError, match=message):
        check_lines(problem, path, [read_lines(path)[0], *steps, ["end", 6]])


def test_a_checkpoint_is_of_the_presolved_formula(tmp_path):
    """Each added vertex makes a triangle with an edge, so only the dense core is left to search."""
    rng, graph = random.Random(0), nx.gnp_random_graph(45, 0.5, seed=0)
    for vertex in range(45, 500):
        graph.add_edges_from((vertex, end) for end in rng.choice(list(graph.edges)))
    problem = ma.MaxCut(graph)
    result, runs = solved_in_stages(problem, CLAUSES.tuned(slice=0.05), tmp_path)
    assert runs > 1 and result.count == ma.solve(problem, "sdp").count
    assert ["presolve"] in [words[:1] for words in read_lines(tmp_path / "proof")]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["presolve 1 2", "eliminate", "add"] * 2, "second presolve"),
        (["presolve 1 2", "eliminate", f"add 1 -1 {2**128}"], "weighted clause"),
        ([f"penalty {2**128}", "part 1 2", "assume"], "too large"),
        (["part 1 2", "assume", *["objective 1 0"] * 4], "too many objectives"),
    ],
)
def test_short_lines_cannot_multiply_the_formula_in_memory(steps, message, tmp_path):
    problem, path = ma.MaxCut(nx.complete_graph(3)), tmp_path / "proof"
    ma.solve(problem, "clauses", certificate=path)
    with pytest.raises(ma.ProofError, match=message):
        check_lines(problem, path, [read_lines(path)[0], *([step] for step in steps), ["end", 2]])

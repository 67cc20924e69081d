import json
import random
import re
from fractions import Fraction

import networkx as nx
import pytest
from own_reductions import Complement, OnlyBack, TenClauses, VertexCover
from pages import Page

import maxagree as ma
from maxagree import textbook
from maxagree.display import prose
from maxagree.display.canvas import distinct_labels
from maxagree.display.problems import item_text
from maxagree.display.promises import promise
from maxagree.lessons.vocabulary import statement
from maxagree.reductions import REDUCTIONS, FourPoints, Guarantee


def words(lesson):
    return " ".join(str(lesson).replace("  | ", "").split())


def test_problems_and_terms_are_introduced_before_they_are_used():
    text = words(ma.explain(ma.chain("max2sat", "dob")))
    for kind in (ma.MaxE2Sat, ma.BSH, ma.BSHH, ma.BSHem, ma.DHem, ma.DOB):
        first = re.search(rf"\b{kind.__name__}\b", text).start()
        assert text[: first - 2].endswith(statement(kind).title)
    for definition in (
        "A hyperplane is given",
        "A point's margin",
        "An L-reduction",
        "P = NP would",
    ):
        assert text.count(definition) == 1
    assert not set("\\${}*") & set(text)


@pytest.mark.parametrize(
    ("problem", "counts", "optimum"),
    [
        (ma.MaxCut(nx.cycle_graph(3)), {ma.Assignment([1, 0, 0]): 2}, 2),
        (
            ma.MaxE2Sat(2, [(1, 2), (-1, 2)]),
            {ma.Assignment([0, 0]): 1, ma.Assignment([0, 1]): 2},
            2,
        ),
        (ma.BSH([[1], [2], [3]], [1, -1, 1]), {ma.Halfspace([1], 2.5): 2}, 2),
        (ma.BSHH([[1], [3]], [-1, 1]), {}, 1),
        (ma.BSHem([[1, 0], [0, 1]], [1, -1]), {ma.Halfspace([1, -1]): 2}, 2),
        (ma.DHem([[1, 0], [0, 1], [-1, 0]]), {ma.Halfspace([1, 1]): 2}, 2),
        (ma.DOB([[0], [1], [2]]), {ma.Ball([0.5]): 2, ma.Ball([1]): 1}, 2),
    ],
)
def test_the_examples_of_the_statements_are_true(problem, counts, optimum):
    assert {solution: problem.count(solution) for solution in counts} == counts
    assert ma.solve(problem, "brute").count == optimum


@pytest.mark.parametrize("reduction", REDUCTIONS, ids=repr)
def test_every_shipped_proof_has_numbered_steps_and_valid_latex(reduction):
    shown = Page(prose.typeset(f"{reduction.idea}\n{reduction.construction}\n{reduction.proof}"))
    assert (
        len(shown.all("ol")) in (1, 2) and len(Page(prose.typeset(reduction.proof)).all("li")) > 1
    )
    assert not shown.all("code") and not set("\\$*") & set(shown.text)


@pytest.mark.parametrize(
    ("source", "text", "formulas"),
    [
        ("From $5 to $6, or \\$7$.", "From $5 to $6, or $7$.", 0),
        (r"\(a_{i+1}\) and \[\frac{x}{y+1}\]", "aᵢ₊₁ and x/(y + 1)", 2),
        ("$$a\n- b$$", "a − b", 1),
        (r"$\frac{1$ and 2**3**4", r"\frac{1 and 2**3**4", 0),
        (r"$\text{<b>} \href{javascript:x}{y}$", "<b>y", 1),
    ],
)
def test_a_users_latex(source, text, formulas):
    shown = Page(prose.typeset(source))
    assert (prose.plain(source), len(shown.all("math"))) == (text, formulas)
    assert not shown.all("b") and "javascript" not in str(shown.elements)


@pytest.mark.parametrize(
    ("guarantee", "sentence"),
    [
        (Guarantee(scale=2, size=2), "The BSH optimum is 2 times the MaxE2Sat optimum."),
        (Guarantee(offset=Fraction(-1, 2)), "the BSH optimum is the MaxE2Sat optimum minus m/2."),
        (Guarantee(scale=2, offset=1), "misses its own by at most d/2."),
        (Guarantee(offset=1), "No limit is promised on how much a relative error may grow"),
        (Guarantee(alpha=2, beta=3), "a relative error is multiplied by at most 6."),
    ],
)
def test_promises_are_sentences(guarantee, sentence):
    assert sentence in words(prose.plain(promise(guarantee, ma.MaxE2Sat, ma.BSH)))


def test_a_minimisation_problem_of_the_users_own(tmp_path, unverified):
    lesson = ma.explain(Complement(), VertexCover(3, ((0, 1), (1, 2))))
    text = words(lesson)
    assert "fewest vertices that touch every edge {u, v}" in text and "no two are joined" in text
    assert "The IndependentSet optimum is n minus the VertexCover optimum." in text
    assert "-1 × 1 + 3 = 2, and the value 2 reaches it" in text and "That is the optimum" in text
    assert json.loads(json.dumps(lesson.to_dict()))["steps"][0]["after"]["count"] == 2
    lesson.save(tmp_path / "lesson.html")
    shown = Page((tmp_path / "lesson.html").read_text("utf-8"))
    assert {"display": "block"} in shown.all("math") and "VertexCover(" not in shown.text


def test_a_reduction_without_a_map_forward_on_a_random_instance(unverified):
    text = words(ma.explain(OnlyBack() >> Complement()))
    assert "there is no map forward" in text and "at most 2 times the VertexCover optimum" in text


def test_an_infeasible_solution_is_not_called_good():
    class Careless(Complement):
        def back(self, graph, chosen):
            return frozenset()

    text = words(ma.explain(Careless(), VertexCover(2, ((0, 1),))))
    assert "NOT FEASIBLE" in text and "That is the optimum" not in text


def test_a_gadget_states_its_rule_and_shows_all_its_items(unverified):
    text = words(ma.explain(TenClauses()))
    assert "Each clause a ∨ b ∨ c becomes these 10 clauses" in text and "c ∨ ¬y" in text
    assert "x3 ∨ ¬y4" in text and "more clauses" not in text.partition("On our instance")[2]


@pytest.mark.parametrize(
    ("holds", "written"),
    [
        (lambda *x: any(x), "x1 ∨ ¬x2"),
        (lambda *x: sum(x) % 2 == 1, "x1 ⊕ ¬x2 ⊕ ¬x2"),
        (lambda *x: len(set(x)) == 2, "not all equal (x1, ¬x2, ¬x2)"),
        (lambda a, b, c: a and not b, "holds(x1, ¬x2, ¬x2)"),
    ],
)
def test_a_clause_is_written_as_what_it_asks(holds, written):
    kind = type("Own", (ma.Formula,), {"width": 3, "holds": staticmethod(holds)})
    assert item_text(kind(2, [(1, -2)]), 0) == written


def test_the_four_points_carry_the_gap():
    text = words(ma.explain(FourPoints()))
    assert "at least 11/12·m" in text and "35/48 and 23/32" in text and "below 1/70" in text


def test_a_lesson_on_an_instance_whose_answer_is_no():
    text = words(
        ma.explain(textbook.ClauseTriangles(), textbook.ThreeSat(1, [(1, 1, 1), (-1, -1, -1)]))
    )
    assert "The answer is no" in text and "gets the value 1" in text and "means yes is 2" in text


def test_long_names_stay_apart():
    names = [f"the result of the {year} examination in mathematics" for year in (2025, 2026)]
    names += [f"{names[0]} at the {end}" for end in ("start", "end")]
    labels = distinct_labels(names, 20)
    assert len(set(labels)) == 4 and max(map(len, labels)) <= 20


def test_a_larger_table_keeps_its_numbers_and_both_classes():
    table = ma.BSHH([[i % 3 + 1, i % 4] for i in range(53)], [i in (17, 35) for i in range(53)])
    lesson = ma.explain_margins(table).to_dict()
    left_out = sorted(set(range(1, 54)) - set(lesson["points"]))
    assert len(left_out) == 3 and {18, 36} < set(lesson["points"])
    assert f"Left out: rows {', '.join(map(str, left_out))}." in lesson["notes"][0]
    assert f"whole table is {ma.solve(table, 'brute').count}." in lesson["notes"][0]


def test_a_classroom_table_in_raw_units_is_used_whole():
    draw = random.Random(0)
    rows = [(draw.randint(18, 65), 100 * draw.randint(180, 950)) for _ in range(20)]
    table = ma.BSH(rows, [age + pay / 2000 + draw.gauss(0, 9) > 70 for age, pay in rows])
    lesson = ma.explain_margins(table).to_dict()
    assert lesson["optimum"] == ma.solve(table, "brute").count and len(lesson["points"]) == 20
    assert len({row["opt_mu"] for row in lesson["rows"]}) > 5


@pytest.mark.parametrize("name", ["tiny_bsh", "tiny_bshh", "tiny_dob"])
def test_the_margin_lesson_agrees_with_approximate(name):
    given = ma.instances.load(name)
    problem = given.take([0, 0, *range(1, 7)])
    lesson = ma.explain_margins(problem, standardize=False).to_dict()
    achieved = {k: ma.approximate(problem, k=k).count for k in (1, 2, 3)}
    for row in lesson["rows"]:
        assert row["opt_mu"] <= row["achieved"] == achieved[row["k"]] <= lesson["optimum"]
    assert lesson["rows"][0]["achieved"] == lesson["optimum"]


def test_the_margin_lesson_needs_the_plane():
    with pytest.raises(ma.InputError, match="choose two columns"):
        ma.explain_margins(ma.instances.load("haberman"))

"""The moving pages in a real browser. What they show is read off the page, and recounted here."""

import itertools
import random
import re
import shutil
from contextlib import ExitStack
from fractions import Fraction

import networkx as nx
import pytest
from own_reductions import Max3Sat, TenClauses

import maxagree as ma
from maxagree import textbook
from maxagree.lessons import model
from maxagree.lessons import page as lesson_page
from maxagree.reductions import (
    CapToBall,
    ClauseGadget,
    FourPoints,
    Lift,
    Normalise,
    ParityEdges,
    ParityPoints,
    Project,
    Reflect,
    RelaxMargin,
    Standardise,
)

sync_api = pytest.importorskip("playwright.sync_api", reason="the extra `test` has Playwright")
CHROMIUM = shutil.which("chromium")
pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="there is no program `chromium` on the PATH"),
    pytest.mark.filterwarnings("ignore::maxagree.reductions.NoRationalWitness"),
]

FORMULA = ma.MaxE2Sat(2, [(1, 2), (-1, 2), (1, -2), (-1, -2), (2,)], [1, 2, 1, 1, 1])
GRID = ma.BSH(
    [[0, 0], [3, 4], [3, 4], [-1, 1], [2, -2], [0, 0.75], [1, 0], [-3, -4]],
    [1, 1, -1, -1, 1, 1, -1, -1],
)
RAYS = ma.DHem([[1, 7], [7, 1], [3, 4], [-3, 4], [0, 0], [-1, -1], [1, -1], [0, 2]])
BALLS = ma.DOB([[0, 0], [3, 4], [4, 0], [5, 0], [1, 1], [-3, 0], [4, 0]], radius=5)

READ = """(slots) => slots.map((slot) => ({
    stage: Number(slot.dataset.stage),
    tally: slot.querySelector(".tally").textContent,
    entries: [...slot.querySelectorAll("input")].map((box) => box.value),
    truths: [...slot.querySelectorAll(".switch")].map((one) => one.ariaPressed === "true"),
    marks: [...slot.querySelectorAll(".item")].map((it) => [it.dataset.items, [...it.classList]]),
}))"""
LABELS = """(pictures) => pictures.map((one) =>
    [...one.querySelectorAll("text")].map((text) => text.getBoundingClientRect().toJSON()))"""
TYPE = """(slot, values) => slot.querySelectorAll("input").forEach((box, j) => {
    box.value = values[j];
    box.dispatchEvent(new Event("input"));
})"""


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def desktop(browser):
    """One page serves most tests, since each new one starts a process."""
    return browser.new_page()


@pytest.fixture
def show(browser, desktop, tmp_path, monkeypatch):
    """Opens lessons as a notebook shows them. At the end nothing may have gone to the console."""
    monkeypatch.setattr(lesson_page, "find_spec", lambda name: None)  # Still pictures are slow.
    complaints, path = [], tmp_path / "notebook.html"

    def on_request(request):
        if request.url != path.as_uri():
            complaints.append(request.url)

    def complain(message):
        complaints.append(message)

    def show(*lessons, **device):
        outputs = "".join(lesson._repr_html_() for lesson in lessons)
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        path.write_text(f"<!DOCTYPE html>{head}<body style='margin:0'>{outputs}", "utf-8")
        page = stack.enter_context(browser.new_page(**device)) if device else desktop
        for event, listener in (
            ("console", complain),
            ("pageerror", complain),
            ("request", on_request),
        ):
            page.on(event, listener)
            stack.callback(page.remove_listener, event, listener)
        page.mouse.move(0, 0)
        page.goto(path.as_uri())
        return page

    with ExitStack() as stack:
        yield show
    assert not complaints


def slot(page, k):
    return page.locator(f'[data-stage="{k}"]:not([data-clause])').first


def solution_of(problem, shown):
    if shown["truths"]:
        return ma.Assignment(shown["truths"])
    numbers = list(map(Fraction, shown["entries"]))
    if isinstance(problem, ma.DOB):
        return ma.Ball(numbers)
    return ma.Halfspace(numbers[: problem.dimension], *numbers[problem.dimension :])


def check(page, reduced, moved, margins=None):
    """Every figure has Python's counts and marks, for what Python's maps make of stage `moved`."""
    problems = [reduced.source, *(step.target for step in reduced.steps)]
    margins = margins or [0] * len(problems)
    figures = page.locator("[data-stage]:not([data-clause])").evaluate_all(READ)
    solutions = {one["stage"]: solution_of(problems[one["stage"]], one) for one in figures}
    for one in figures:
        k = one["stage"]
        problem, solution, margin = problems[k], solutions[k], margins[k]
        counts = [problem.count(solution), *[problem.count(solution, margin)] * bool(margin)]
        assert [int(line.split()[0]) for line in one["tally"].splitlines()] == counts
        right, wide = problem.satisfied(solution), problem.satisfied(solution, margin)
        for items, classes in one["marks"]:
            for i in map(int, items.split()):
                assert ("wrong" in classes) == (not right[i])
                assert ("narrow" in classes) == (right[i] and not wide[i])
    for k, step in enumerate(reduced.steps):
        if k < moved:
            assert solutions[k] == step.pull_back(solutions[k + 1])
            continue
        margin = ma.Margin.of(margins[k])
        mapped = step.reduction.forward(step.source, solutions[k], margin)
        if mapped != solutions[k + 1]:  # At a tie with the margin, both turn w by floats.
            assert isinstance(step.reduction, CapToBall) and margin
            counts = {step.target.count(z, margins[k + 1]) for z in (mapped, solutions[k + 1])}
            assert len(counts) == 1 or max(counts) < step.source.count(solutions[k], margin)
    return solutions


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, handle, to):
    page.mouse.move(*centre(handle))
    page.mouse.down()
    page.mouse.move(*to, steps=2)
    page.mouse.up()


def margins_along(reduced, first, mu):
    margins = [0] * first + [ma.Margin.of(mu)]
    for step in reduced.steps[first:]:
        margins.append(step.reduction.margin(margins[-1]) if mu else 0)
    return margins


@pytest.mark.parametrize(
    ("chain", "problem", "first"),
    [
        (Standardise() >> ma.chain("bsh", "dob"), GRID, 1),
        (CapToBall() >> RelaxMargin(), RAYS, 0),
        (RelaxMargin(), BALLS, 0),
        (Project() >> Lift(), RAYS, 1),
        (
            ma.chain("bsh", "bshem"),
            ma.BSH([[1, 0, 2, -1], [0, 1, 1, 1], [2, 2, 0, 1]], [1, -1, 1]),
            0,
        ),
    ],
)
def test_counts_and_maps_are_pythons_at_ties(show, chain, problem, first, rounds=6):
    page, reduced = show(ma.explain(chain, problem, 0)), chain.apply(problem)
    draw = random.Random(0)
    for _ in range(rounds):
        mu, k = draw.choice([0, 0, 20, 60, 80]), draw.randrange(len(reduced.steps) + 1)
        page.get_by_label("margin", exact=True).fill(str(mu))
        values = draw.choices(["0", "0", "1", "1", "-1", "3", "4", "-3/4", "0.6"], k=9)
        slot(page, k).evaluate(TYPE, values)
        check(page, reduced, k, margins_along(reduced, first, Fraction(mu, 100)))


@pytest.mark.parametrize(
    ("rays", "possible"), [([[1, 7], [3, 4]], True), ([[1, 7], [7, 1]], False)]
)
def test_a_tie_with_the_margin_that_needs_an_irrational_centre(show, rays, possible):
    problem = ma.DHem(rays)
    page, reduced = show(ma.explain(CapToBall(), problem)), CapToBall().apply(problem)
    slot(page, 0).evaluate(TYPE, ["1", "1"])
    page.get_by_label("margin", exact=True).fill("80")
    solutions = check(page, reduced, 0, margins_along(reduced, 0, "4/5"))
    assert (reduced.target.count(solutions[1], "2/5") == 2) == possible
    assert ("irrational" in page.locator(".verdict").inner_text()) == (not possible)


def test_dragging_any_handle_moves_the_whole_chain(show):
    chain, draw = ma.chain("max2sat", "dob"), random.Random(1)
    page, reduced = show(ma.explain(chain, FORMULA)), chain.apply(FORMULA)
    before = check(page, reduced, 0)
    for k, kind in [(1, "shift"), (1, "turn"), (2, "turn"), (4, "turn"), (5, "shift")]:
        slot(page, k).evaluate("(one) => one.scrollIntoView({block: 'center'})")
        x, y = centre(slot(page, k).locator(".picture"))
        handle = slot(page, k).locator(f".{kind} .reach")
        drag(page, handle, (x + draw.randint(-120, 120), y + draw.randint(-120, 120)))
        after = check(page, reduced, k)
        assert after[k] != before[k]
        before = after


def test_a_boundary_snaps_to_a_point_which_is_then_wrong(show):
    page, reduced = show(ma.explain(Lift(), GRID)), Lift().apply(GRID)
    slot(page, 0).evaluate("(one) => one.scrollIntoView({block: 'center'})")
    point = slot(page, 0).locator('[data-items="4"] .ring')
    drag(page, slot(page, 0).locator(".shift .reach"), centre(point))
    line = check(page, reduced, 0)[0]
    assert 2 * line.w[0] - 2 * line.w[1] == line.t and not GRID.satisfied(line)[4]


@pytest.mark.parametrize(
    ("chain", "problem"),
    [
        (
            ma.chain("maxcut", "bsh"),
            ma.MaxCut(nx.Graph(["ab", "ca", "aa", ("b", "c", {"weight": -2})])),
        ),
        (TenClauses() >> ClauseGadget(), Max3Sat(3, [(1, -2, 3), (-1, 2), (2, 3, -2)])),
        (ParityEdges(), ma.Parity(3, [(1, -2, 3), (1, 2, 2)])),
        (ParityPoints(), ma.Parity(3, [(1, -2, 3)])),
    ],
)
def test_flipping_a_variable_moves_the_hyperplane(show, unverified, chain, problem):
    page, reduced = show(ma.explain(chain, problem, time_limit=0.2)), chain.apply(problem)
    values = list(check(page, reduced, 0)[0].values)
    for v in (0, 1, 0):
        slot(page, 0).locator(".switch").nth(v).click()
        values[v] = not values[v]
        assert check(page, reduced, 0)[0] == ma.Assignment(values)
    slot(page, len(reduced.steps)).evaluate(TYPE, ["0", "2", "-1", "1", "0", "3", "1/2"])
    for switch in slot(page, len(reduced.steps)).locator(".switch").all()[-1:]:
        switch.click()  # This is the reference variable.
    check(page, reduced, len(reduced.steps))


def test_pointing_at_a_clause_lights_up_what_it_becomes(show):
    chain = ma.chain("max2sat", "dhem")
    page = show(ma.explain(chain, FORMULA))

    def lit():
        for figure in page.locator("[data-stage]:not([data-clause])").evaluate_all(READ):
            for items, classes in figure["marks"]:
                origins = {int(i) // (9 if figure["stage"] else 1) for i in items.split()}
                yield origins, "lit" in classes

    slot(page, 0).locator(".item").nth(1).hover()
    assert slot(page, 0).locator(".becomes").inner_text().count("(") == 9
    assert all(is_lit == (1 in origins) for origins, is_lit in lit())
    page.mouse.move(0, 0)
    assert not any(is_lit for _, is_lit in lit())
    page.get_by_label("Light up").select_option(index=3)
    assert all(is_lit == (2 in origins) for origins, is_lit in lit())


def test_the_keyboard_moves_solutions_and_turns_the_sphere(show):
    chain = ma.chain("bsh", "dob")
    page, reduced = show(ma.explain(chain, GRID)), chain.apply(GRID)
    before = check(page, reduced, 0)
    for k, part in [(0, ".shift"), (0, ".turn"), (3, ".turn"), (4, ".shift"), (1, "input")]:
        slot(page, k).locator(part).first.press("ArrowUp")
        after = check(page, reduced, k)
        assert after[k] != before[k]
        before = after
    sphere, point = slot(page, 3).locator(".picture"), slot(page, 3).locator(".item").nth(1)
    places = {point.get_attribute("transform")}
    sphere.press("ArrowLeft")
    places.add(point.get_attribute("transform"))
    x, y = centre(sphere)
    page.mouse.move(x - 150, y + 150)
    page.mouse.down()
    page.mouse.move(x, y + 150, steps=2)
    places.add(point.get_attribute("transform"))
    assert len(places) == 3 and check(page, reduced, 1) == before


def test_a_finger_drags_a_handle_on_a_phone(show):
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    page, reduced = (
        show(ma.explain(ClauseGadget(), FORMULA), **phone),
        ClauseGadget().apply(FORMULA),
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    before = check(page, reduced, 0)
    slot(page, 1).evaluate("(one) => one.scrollIntoView({block: 'center'})")
    x, y = centre(slot(page, 1).locator(".shift .reach"))
    scrolled, session = page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for kind, down in [
        ("touchStart", [0]),
        ("touchMove", [30]),
        ("touchMove", [60]),
        ("touchEnd", []),
    ]:
        points = [{"x": x, "y": y + offset} for offset in down]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert check(page, reduced, 1)[1].t != before[1].t and page.evaluate("scrollY") == scrolled


def test_challenges_check_themselves(show):
    page = show(ma.explain(ClauseGadget()))
    answers = [["1", "1", "-1"], ["-1", "-1", "-3"], ["-1", "-1", "-1"], ["-1", "1", "-1"]]
    for challenge, answer in zip(page.locator("[data-challenge]").all(), answers, strict=True):
        challenge.get_by_role("button").click()
        assert "✓" not in challenge.get_by_role("status").inner_text()
        slot(page, 1).evaluate(TYPE, answer)
        assert "✓" in challenge.get_by_role("status").inner_text()
    slot(page, 1).evaluate(TYPE, ["-2", "-1", "-3.5"])
    case = page.locator("[data-case]").inner_text()
    assert "second case" in case and "axis x2" in case and "It scores 6" in case


def test_only_the_readers_own_move_solves_a_challenge(show):
    page = show(ma.explain(FourPoints()))
    for challenge in page.locator("[data-challenge]").all():
        challenge.get_by_role("button").dispatch_event("click")
    page.get_by_role("button", name="Reset").dispatch_event("click")
    assert not page.locator(".solved").count()
    for position, outcome in (("28", "would tell"), ("29", "does not rule")):  # 1/70 lies between.
        page.get_by_label("relative error", exact=True).fill(position)
        assert outcome in page.locator("[data-gap] .verdict").last.inner_text()


def test_choosing_vertices_shows_both_values(show):
    graph = textbook.VertexCover(4, [(1, 2), (2, 3), (1, 3), (3, 4)])
    page = show(ma.explain(textbook.IncidentEdges(), graph))
    pressed = "(all) => all.map((one) => one.ariaPressed === 'true')"
    chosen = set(
        itertools.compress(graph.vertices, slot(page, 0).locator(".switch").evaluate_all(pressed))
    )
    for k, shape, vertex in [
        (0, ".vertex", 3),
        (0, ".vertex", 4),
        (1, ".band", 3),
        (1, ".band", 1),
    ]:
        slot(page, k).locator(shape).nth(vertex - 1).dispatch_event("click")
        chosen ^= {vertex}
        is_cover = all(chosen & set(edge) for edge in graph.edges)
        tally = f"value {len(chosen)}" + ("" if is_cover else ", but not feasible")
        assert page.locator("[data-stage] .tally").all_inner_texts() == [tally, tally]


def test_a_yes_no_problem_moves_through_a_chain_down_to_points(show):
    formula = textbook.ThreeSat(2, [(1, 1, 2), (-1, -1, -2)])
    chain = textbook.ClauseTriangles() >> textbook.VertexClauses() >> FourPoints()
    page, reduced = show(ma.explain(chain, formula, time_limit=0.2)), chain.apply(formula)
    for v in (0, 1, 0):
        slot(page, 0).locator(".switch").nth(v).dispatch_event("click")
        values = ma.Assignment(slot(page, 0).locator("xpath=.").evaluate_all(READ)[0]["truths"])
        counts = page.locator(".counts b").all_inner_texts()
        if formula.accepts(values):
            assert counts[-1] == str(reduced.target.count(reduced.push_forward(values)))
        else:
            assert counts == ["not accepted", "–", "–", "–"]


def test_points_move_to_their_images_and_no_labels_overlap(show):
    names = [f"the mark in the written examination of {year}" for year in (2025, 2026)]
    table = ma.BSH(
        GRID.points, ["passed" if y > 0 else "failed" for y in GRID.labels], columns=names
    )
    page = show(ma.explain(ma.chain("bsh", "dhem"), table))
    motion, places = page.locator("[data-motion]").first, set()
    for position in ("0", "50", "100", "200", "300"):
        motion.get_by_label("motion", exact=True).fill(position)
        places.add(motion.locator('[data-items="3"]').get_attribute("transform"))
    assert len(places) == 5 and slot(page, 0).bounding_box()["y"] < 300
    assert "passed" in page.locator(".legend").first.inner_text()
    assert "passed" in slot(page, 1).locator(".item title").first.text_content()
    for picture in page.locator(".picture").evaluate_all(LABELS):
        for a, b in itertools.combinations(picture, 2):
            gaps = (
                a["left"] - b["right"],
                b["left"] - a["right"],
                a["top"] - b["bottom"],
                b["top"] - a["bottom"],
            )
            assert max(gaps) > -1


def test_what_the_script_does_not_know_stays_still(show, unverified):
    class Backwards(Lift):
        def back(self, problem, solution):
            return ma.Halfspace(solution.w[:-1], solution.w[-1])

    class Renamed(Reflect):
        title = "Only the words differ"

    class Closed(ma.DHem):
        def satisfied(self, solution, margin=0):
            return ~super().satisfied(ma.Halfspace([-w for w in solution.w]))

    page = show(ma.explain(Backwards() >> Normalise() >> Renamed(), GRID))
    assert page.locator("[data-verdict]").count() == 2
    assert "This step does not move" in page.inner_text("body")
    assert not model._can_count(Closed([[1, 0]]))


def test_names_stay_text_and_two_lessons_stay_apart(show):
    name = "</script><img src=x>"
    graph = ma.MaxCut(nx.Graph([(name[:9], "<!--"), ("<!--", "<b>$x$")]))
    points = ma.BSH([[0, 1], [1, 0]], [name, "'\""], columns=[name[:16], "<b>&amp;"])
    page = show(ma.explain(ma.chain("maxcut", "max2sat"), graph), ma.explain(Lift(), points))
    first, second = page.locator(".maxagree-lesson.live").all()
    assert "</script> = " in first.inner_text() and "<b>&amp;" in second.inner_text()
    assert not page.locator("img").count()
    counts = second.locator(".counts").inner_text()
    first.locator(".switch").first.click()
    assert second.locator(".counts").inner_text() == counts


def test_without_scripts_a_saved_page_has_its_pictures_and_proof(browser, tmp_path):
    ma.explain(Reflect()).save(tmp_path / "lesson.html")
    for scripts, images in ((False, 2), (True, 0)):
        page = browser.new_page(java_script_enabled=scripts)
        page.goto((tmp_path / "lesson.html").as_uri())
        text = page.inner_text("body")
        assert page.locator("img:visible").count() == images
        assert ("Margins agree too" in text) != scripts and ("Try it" in text) == scripts
        page.close()


def test_stepping_through_subsets_while_the_margin_slides(show):
    problem = GRID
    lesson = ma.explain_margins(problem)
    page, optimum = show(lesson), ma.solve(problem, "brute").count
    for position in (0, 8, 12, 16):
        page.get_by_label("margin", exact=True).fill(str(position))
        row, margin = lesson.to_dict()["rows"][position], Fraction(position, 20)
        opt_mu = ma.solve(problem, "brute", margin).bound
        tiles = list(map(int, page.locator(".tile b").all_inner_texts()))
        assert tiles == [opt_mu, ma.approximate(problem, k=row["k"]).count, optimum]
    page.get_by_label("subset", exact=True).fill("0")
    counts = []
    for _ in range(row["subsets"]):
        counts.append(
            int(re.search(r"count (\d+)", page.locator("p[role=status]").inner_text())[1])
        )
        page.get_by_role("button", name="Next").dispatch_event("click")
    assert max(counts) == row["achieved"] and len(set(counts)) > 1
    page.locator("[data-subsets] figure").first.evaluate(TYPE, ["1", "1", "0"])
    assert "Best with the margin" not in page.locator("[data-subsets]").inner_text()


def test_the_challenges_on_subsets(show):
    page = show(ma.explain_margins())
    for challenge in page.locator("[data-challenge]").all():
        challenge.get_by_role("button").dispatch_event("click")
        assert "✓" not in challenge.get_by_role("status").inner_text()
        answer = challenge.locator("details p").text_content()
        if subset := re.search(r"\{(.*)\}", answer):
            for number in subset[1].split(", "):
                challenge.locator(f'[data-items="{int(number) - 1}"]').dispatch_event("click")
        else:
            challenge.evaluate(TYPE, re.findall(r"-?\d+(?:[./]\d+)?", answer))
    assert page.locator(".solved").count() == 2

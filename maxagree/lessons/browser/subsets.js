// The page of the algorithm A_k: step through its subsets while the margin slides.
// Python finds each subset's proposal with its count, and each margin's optimum.

import { Chain } from "./chain.js";
import { challenges } from "./challenges.js";
import { button, html, say, setAttributes, slider, svg } from "./elements.js";
import { stageFigure } from "./figures.js";
import { numbered } from "./points.js";
import { readMargin, readSolution, Stage } from "./problems.js";

const MILLISECONDS_PER_SUBSET = 350;

/** A bar for each subset's count, and a line at opt_mu. */
function countsChart(counts, size, choose) {
  const [width, height] = [720, 90];
  const bars = svg("path", { class: "bars" });
  const [current, level] = [svg("path", { class: "current" }), svg("path", { class: "margin" })];
  const view = { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", class: "chart" };
  const element = svg("svg", { ...view, "aria-hidden": true }, bars, current, level);
  element.addEventListener("click", (event) => choose(event.offsetX / element.clientWidth));
  const top = (count) => height * (1 - Number(count) / size);
  let drawn = 0;
  function draw(tried, index, optMu) {
    const step = width / tried;
    const bar = (k, y = top(counts[k] ?? 0)) =>
      `M${k * step},${height}V${y}h${0.85 * step}V${height}Z`;
    if (drawn !== tried) {
      setAttributes(bars, { d: Array.from({ length: tried }, (_, k) => bar(k)).join("") });
    }
    drawn = tried;
    setAttributes(current, { d: bar(index) });
    setAttributes(level, { d: `M0,${top(optMu)}H${width}` });
  }
  return { element, draw };
}

/** The index of the subset that has just these points, or -1. */
const subsetOf = (model, points) =>
  model.subsets.findIndex(
    ([items]) => items.length === points.length && items.every((i) => points.includes(i)),
  );

/** Lets clicks on the points of a stage choose a subset of at most `size()`, the oldest leaving. */
function picking(stage, model, size, picked) {
  stage.pin = (items) => {
    // Of several points in one place, the subsets use only the first.
    const point = items.find((i) => subsetOf(model, [i]) >= 0);
    if (point === undefined) return;
    const others = [...stage.lit].filter((i) => i !== point);
    const points = (stage.lit.has(point) ? others : [...others, point]).slice(-size());
    if (!points.length) return;
    picked(subsetOf(model, points));
    stage.lit = new Set(points);
  };
}

/** Shows subset k and its proposal in a stage. */
function propose(stage, model, k) {
  const [items, proposal] = model.subsets[k];
  stage.lit = new Set(items);
  stage.set(readSolution(model.proposals[proposal ?? 0].solution));
  stage.isAbsent = proposal === null;
}

/** A challenge has a stage of its own, which the sliders leave alone. */
function beginOnItsOwn(model, data, changed) {
  const [stage, row] = [new Stage(model.problem), model.margins[data.step]];
  if (data.measure === "withMargin") {
    stage.set(readSolution(data.start), readMargin(row.margin));
    stage.move = (solution) => changed(stage.set(solution));
    const figure = stageFigure(stage, { heading: () => `Your ${model.noun}` });
    return { figures: [figure], measure: () => stage.countWithMargin };
  }
  propose(stage, model, data.start);
  picking(
    stage,
    model,
    () => row.k,
    (k) => changed(propose(stage, model, k)),
  );
  const heading = () => "Your subset's proposal";
  const figure = stageFigure(stage, { heading, note: numbered(stage.problem) });
  return { figures: [figure], measure: () => (stage.isAbsent ? null : stage.count) };
}

/** The table in its own units and standardised, with one solution that can be moved in either. */
function standardising(slot, model) {
  const chain = new Chain(model, () => figures.map((one) => one.draw()));
  const figures = ["In the table's units", "Standardised"].map((words, k) =>
    stageFigure(chain.stages[k], { heading: () => words }),
  );
  slot.replaceChildren(html("div", { class: "figures" }, ...figures.map((one) => one.element)));
  chain.changed();
}

export function startSubsets(root, model) {
  const [wide, proposed, best] = [0, 1, 2].map(() => new Stage(model.problem));
  const { problem } = best;
  const counts = model.subsets.map(([, k]) =>
    k === null ? null : BigInt(model.proposals[k].count),
  );
  let isMoved = false;
  let [row, index, optMu, timer] = [null, 0, null, null];

  // The first subset with the greatest count among the first few.
  const leader = (end) =>
    counts.slice(0, end).reduce((lead, count, k) => (count > counts[lead] ? k : lead), 0);

  function setMargin(k) {
    row = model.margins[k];
    wide.set(readSolution(row.solution), readMargin(row.margin));
    [optMu, isMoved] = [row.bound, false];
    setSubset(leader(row.tried));
  }
  function setSubset(k) {
    index = Math.max(0, Math.min(k, row.tried - 1));
    propose(proposed, model, index);
  }
  const then = (act) => (value) => {
    act(value);
    draw();
  };
  function play() {
    if (timer) timer = clearInterval(timer);
    else {
      if ([row.tried - 1, leader(row.tried)].includes(index)) setSubset(0);
      const advance = () => (index === row.tried - 1 ? play() : setSubset(index + 1));
      timer = setInterval(then(advance), MILLISECONDS_PER_SUBSET);
    }
  }

  wide.move = then((solution) => {
    wide.set(solution);
    isMoved = true;
  });
  picking(proposed, model, () => row.k, then(setSubset));
  best.set(readSolution(model.margins[0].solution));
  setMargin(model.start);
  const margin = slider("margin", model.margins.length - 1, then(setMargin));
  const subset = slider("subset", 0, then(setSubset));
  const playButton = button("Play", then(play));
  const [marginText, subsetText, outcome] = [
    html("output"),
    html("output"),
    html("p", { role: "status" }),
  ];
  const chart = countsChart(
    counts,
    Number(problem.size),
    then((share) => setSubset(Math.floor(share * row.tried))),
  );
  const tiles = [0, 1, 2].map(() => html("b"));
  const figures = [
    stageFigure(wide, { heading: () => (isMoved ? `Your ${model.noun}` : "Best with the margin") }),
    stageFigure(proposed, { heading: () => "This subset's proposal", note: numbered(problem) }),
    stageFigure(best, { heading: () => "Best of all" }),
  ];
  const tile = (k, ...name) => html("div", { class: "tile" }, tiles[k], html("span", {}, ...name));
  const steps = [
    button(
      "Previous",
      then(() => setSubset(index - 1)),
    ),
    button(
      "Next",
      then(() => setSubset(index + 1)),
    ),
    playButton,
    button(
      "Best",
      then(() => setSubset(leader(row.tried))),
    ),
  ];
  const tasks = challenges(root, (data) => beginOnItsOwn(model, data, () => tasks.draw()));
  const reset = then(() => {
    tasks.reset();
    setMargin(model.start);
  });
  if (model.standardising)
    standardising(root.querySelector("[data-standardising]"), model.standardising);
  const under = (text) => html("sub", {}, text);
  root
    .querySelector("[data-subsets]")
    .replaceChildren(
      html(
        "div",
        { class: "toolbar" },
        html(
          "div",
          { class: "controls" },
          html("label", {}, "margin", margin, marginText),
          button("Reset", reset),
        ),
        html(
          "div",
          { class: "controls" },
          html("label", {}, "subset", subset, subsetText),
          ...steps,
        ),
      ),
      html(
        "div",
        { class: "tiles" },
        tile(0, "opt", under("μ")),
        "≤",
        tile(1, "achieved by A", under("k")),
        "≤",
        tile(2, "optimum"),
      ),
      html("div", { class: "figures three" }, ...figures.map((one) => one.element)),
      outcome,
      chart.element,
    );

  function draw() {
    for (const one of figures) one.draw();
    margin.value = model.margins.indexOf(row);
    Object.assign(subset, { max: row.tried - 1, value: index });
    say(marginText, `μ = ${row.margin.float}, so k = ${row.k}`);
    say(subsetText, `${index + 1} of ${row.tried}`);
    say(playButton, timer ? "Pause" : "Play");
    [optMu, counts[leader(row.tried)], best.count].forEach((count, k) => {
      say(tiles[k], `${count}`);
    });
    const items = numbered(problem)(model.subsets[index][0]);
    const result = !proposed.isAbsent
      ? `proposes a solution with the count ${counts[index]}`
      : "proposes nothing, since no solution gets all of it right";
    say(
      outcome,
      `The subset {${items}} ${result}. The best count so far is ${counts[leader(index + 1)] ?? 0}.`,
    );
    chart.draw(row.tried, index, optMu);
  }
  draw();
}

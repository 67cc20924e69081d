// The page of a chain of reductions: live figures take the place of the still pictures.

import { Chain } from "./chain.js";
import { challenges } from "./challenges.js";
import { button, html, say, slider } from "./elements.js";
import { gadgetFigure, gadgetScore, proofCase, stageFigure } from "./figures.js";
import { gapFigure } from "./gap.js";
import { motionFigure } from "./motion.js";
import { readSolution } from "./problems.js";
import { Q } from "./rational.js";
import { verdict } from "./verdicts.js";

const onClause =
  (truth, measure) =>
  ({ step, clause }, { stages }) =>
    stages[step].right[clause] === truth ? measure(gadgetScore(stages[step + 1], clause)) : null;

const MEASURES = {
  count: ({ stage }, { stages }) => (stages[stage].isSolution ? stages[stage].count : null),
  gain: ({ step }, { stages, wentBack }) =>
    wentBack[step] ? stages[step].count - stages[step + 1].count : 0,
  trueClause: onClause(true, ({ score }) => score),
  falseClause: onClause(false, ({ score }) => score),
  falseClausePoint: onClause(false, ({ right }) => Number(right[0])),
};

function beginChallenge(chain, data) {
  const [source, target] = chain.stages.slice(data.step);
  chain.move(data.stage, readSolution(data.start));
  const figures =
    data.clause === null
      ? [source, target].map((stage) => stageFigure(stage))
      : [gadgetFigure(source, target, data.clause)];
  return { figures, measure: () => MEASURES[data.measure](data, chain) };
}

/** The bar that stays in view: every stage's count, the margin, and what is lit. */
function toolbar(element, chain, tasks) {
  const known = chain.stages.filter(Boolean);
  const counts = known.map(() => html("b"));
  const names = known.map((stage, k) => html("span", {}, `${stage.problem.name} `, counts[k]));
  const controls = html("div", { class: "controls" });
  element.append(html("div", { class: "counts", role: "status" }, ...names), controls);

  const withMargin = chain.stages[chain.model.firstWithMargin];
  const margin = slider("margin", 99, (k) => chain.slideMargin(new Q(BigInt(k), 100n)));
  const marginValue = html("output");
  if (withMargin) controls.append(html("label", {}, "margin μ", margin, marginValue));

  const first = chain.stages.indexOf(known[0]);
  const options = known[0].problem.texts.map((text, i) => html("option", {}, `${i + 1}: ${text}`));
  const follow = html(
    "select",
    { "aria-label": "Light up" },
    html("option", {}, "Light up…"),
    ...options,
  );
  follow.addEventListener("change", () =>
    chain.pin(first, follow.selectedIndex ? [follow.selectedIndex - 1] : null),
  );
  const reset = () => {
    tasks.reset();
    chain.reset();
    chain.pin(first, null);
  };
  controls.append(...(options.length ? [follow] : []), button("Reset", reset));

  function draw() {
    for (const [k, stage] of known.entries()) say(counts[k], stage.brief);
    follow.selectedIndex = chain.pinned?.[0] === first ? chain.pinned[1][0] + 1 : 0;
    if (!withMargin) return;
    margin.value = 100 * withMargin.margin.float;
    say(marginValue, withMargin.margin.float.toFixed(2));
  }
  return { draw };
}

export function startChain(root, model) {
  const parts = [];
  const redraw = () => {
    for (const part of parts) part.draw();
  };
  const chain = new Chain(model, redraw);
  const each = (selector, make) => parts.push(...[...root.querySelectorAll(selector)].map(make));

  each("[data-stage]", (slot) => {
    const [k, clause] = [Number(slot.dataset.stage), slot.dataset.clause];
    const stage = chain.stages[k];
    const live = clause
      ? gadgetFigure(chain.stages[k - 1], stage, Number(clause))
      : stageFigure(stage, JSON.parse(slot.dataset.marks ?? "{}"));
    slot.replaceChildren(live.element);
    return live;
  });
  each("[data-verdict]", (line) => ({
    draw: () => say(line, verdict(chain, Number(line.dataset.verdict))),
  }));
  each("[data-case]", (line) => {
    const [k, clause] = JSON.parse(line.dataset.case);
    return { draw: () => say(line, proofCase(chain.stages[k], chain.stages[k + 1], clause)) };
  });
  each("[data-motion]", (slot) => {
    const live = motionFigure(chain, JSON.parse(slot.dataset.motion));
    slot.replaceChildren(live.element);
    return live;
  });
  root.querySelectorAll("[data-gap]").forEach(gapFigure);
  const tasks = challenges(root, (data) => beginChallenge(chain, data));
  parts.push(tasks);
  each(".toolbar", (element) => toolbar(element, chain, tasks));
  redraw();
}

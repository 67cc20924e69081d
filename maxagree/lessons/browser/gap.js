// A gap before and after a reduction, and the relative error at which an algorithm can see it.

import { SIDE } from "./camera.js";
import { html, say, setAttributes, slider, svg } from "./elements.js";
import { arrange, label } from "./labels.js";
import { frame } from "./points.js";
import { ONE, parse, Q, roundStep } from "./rational.js";

const GAP_HEIGHT = 110;
const [LOW, HIGH] = [170, 260]; // Where the gap's ends are drawn.

function numberLine({ title, unit, gap }) {
  const [high, low] = gap.map(parse);
  const place = (q) => Math.max(0, LOW + (HIGH - LOW) * q.minus(low).over(high.minus(low)).float);
  const box = (kind, x, end) => svg("rect", { class: kind, x, y: 28, width: end - x, height: 50 });
  const reach = svg("path", { class: "shaft" });
  const labels = [
    label("name", [LOW / 2, 14], "low optimum"),
    label("name", [(LOW + HIGH) / 2, 14], "gap"),
    label("name", [(HIGH + SIDE) / 2, 14], "high optimum"),
    label("name", [LOW, 93], gap[1]),
    label("name", [HIGH, 93], gap[0]),
  ];
  const sides = [box("negative-side", 0, LOW), box("positive-side", HIGH, SIDE)];
  const ends = svg("path", { class: "boundary", d: `M${LOW},28v50M${HIGH},28v50` });
  const outcome = html("p", { class: "verdict case", role: "status" });
  const element = html(
    "figure",
    {},
    html(
      "figcaption",
      {},
      html("b", {}, title),
      html("small", {}, `the optimum, as a fraction of all ${unit}`),
    ),
    frame(
      GAP_HEIGHT,
      `The gap of ${title}`,
      ...sides,
      ends,
      reach,
      ...arrange(labels, [], GAP_HEIGHT),
    ),
    outcome,
  );
  function draw(error) {
    const least = ONE.minus(error).times(high);
    setAttributes(reach, { d: `M${SIDE},53H${place(least)}v-12v24` });
    const ending =
      least.compare(low) > 0
        ? `That is above ${gap[1]}, so the algorithm would tell high from low.`
        : `That is not above ${gap[1]}, so this gap does not rule the algorithm out.`;
    say(outcome, `On a high instance it gets at least ${least.float.toFixed(4)}. ${ending}`);
  }
  return { element, draw, limit: ONE.minus(low.over(high)).float };
}

export function gapFigure(element) {
  const lines = JSON.parse(element.dataset.gap).map(numberLine);
  const limits = lines.map((line) => line.limit);
  const step = roundStep(Math.min(...limits) / 20);
  const value = html("output");
  function slid(k) {
    const error = step.times(new Q(BigInt(k)));
    for (const line of lines) line.draw(error);
    say(value, `${error.times(new Q(100n))}%`);
  }
  const input = slider("relative error", Math.ceil((1.2 * Math.max(...limits)) / step.float), slid);
  input.value = 10;
  slid(10);
  element.replaceChildren(
    html("div", { class: "controls" }, html("label", {}, "relative error", input, value)),
    html("div", { class: "figures" }, ...lines.map((line) => line.element)),
  );
}

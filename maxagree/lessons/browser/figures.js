// A figure is a picture with its count above it, and under it the solution's entries.

import { cutPicture, formulaPicture } from "./boolean.js";
import { entryBoxes, html, say } from "./elements.js";
import { listedPicture } from "./listed.js";
import { pointsPicture } from "./points.js";
import { dot } from "./rational.js";

const PICTURES = {
  formula: formulaPicture,
  cut: cutPicture,
  halfspace: pointsPicture,
  ball: pointsPicture,
  listed: listedPicture,
};

const rounded = (q) => String(Number(q.float.toPrecision(3))).replace("-", "−");

function figure(caption, parts, describe) {
  const draw = () => {
    for (const part of parts) part.draw();
    describe();
  };
  const elements = parts.map((part) => part.element);
  return { element: html("figure", {}, html("figcaption", {}, ...caption), ...elements), draw };
}

/** `heading` and `marks` are optional. The heading is a function, since it may change. */
export function stageFigure(stage, { heading = () => stage.problem.title, ...marks } = {}) {
  const { kind, points } = stage.problem;
  const parts = [PICTURES[kind](stage, marks)];
  if (points && stage.move) parts.push(entryBoxes(stage, [...stage.solution.keys()]));
  const [title, tally] = [html("b"), html("span", { class: "tally" })];
  const whole = figure([title, tally], parts, () => {
    say(title, heading());
    say(tally, stage.tally);
    whole.element.classList.toggle("absent", stage.isAbsent);
    tally.classList.toggle("infeasible", !stage.isFeasible);
  });
  return whole;
}

const rowsOf = (target, k) => [...target.origins.keys()].filter((i) => target.origins[i] === k);

/** Which of clause k's points are right, and how many. */
export function gadgetScore(target, k) {
  const right = rowsOf(target, k).map((i) => target.right[i]);
  return { right, score: right.filter(Boolean).length };
}

/** Clause k's points, in the plane of its two variables. */
export function gadgetFigure(formula, target, k) {
  const variables = formula.problem.literals[k].map((literal) => Math.abs(literal) - 1);
  const axes = [...new Set(variables)].sort((a, b) => a - b);
  const rows = rowsOf(target, k);
  const { isNine } = target.problem;
  const note = ([i]) => {
    const value = dot(target.problem.points[i], target.solution);
    return (isNine && i === rows[0] ? "clause: " : "") + rounded(value);
  };
  const picture = pointsPicture(target, { rows, axes, note });
  const boxes = entryBoxes(target, [...axes, target.solution.length - 1]);
  const [heading, tally, detail] = [html("b"), html("span", { class: "tally" }), html("small")];
  return figure([heading, tally, detail], [picture, boxes], () => {
    const { right, score } = gadgetScore(target, k);
    const { texts, verb, entries } = formula.problem;
    const truth = verb === "true" ? formula.right[k] : `${formula.right[k] ? "" : "not "}${verb}`;
    say(heading, `${texts[k]} is ${truth}`);
    say(tally, `score ${score} of ${rows.length}`);
    if (!isNine) return;
    const guards = variables.map((v, j) => {
      const count = right.slice(1 + 4 * j, 5 + 4 * j).filter(Boolean).length;
      return `${count} (${entries[v]} guards)`;
    });
    say(detail, [`${Number(right[0])} (clause point)`, ...guards].join(" + "));
  });
}

/** Which case of the gadget's proof clause k is in now. */
export function proofCase(formula, target, k) {
  const { right, score } = gadgetScore(target, k);
  if (formula.right[k])
    return `The clause is true. By part 1 it scores at most 7. It scores ${score}.`;
  const ending = `So it scores at most 6. It scores ${score}.`;
  if (!right[0])
    return `The clause is false and its point is wrong: the first case of part 3. ${ending}`;
  const size = (v) =>
    target.solution[v].sign < 0 ? target.solution[v].negated() : target.solution[v];
  const variables = formula.problem.literals[k].map((literal) => Math.abs(literal) - 1);
  const [v] = variables.sort((a, b) => size(a).compare(size(b)));
  const [t, lowest] = [target.solution.at(-1), size(v).plus(size(v)).negated()].map(rounded);
  const guards = `On the axis ${formula.problem.entries[v]} the lowest value is ${lowest}, still above t = ${t}, so both outer guards are wrong.`;
  return `The clause is false and its point is right: the second case of part 3. ${guards} ${ending}`;
}

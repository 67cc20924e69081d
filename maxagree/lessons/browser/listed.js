// Live pictures of a problem whose solutions Python has listed: a graph, a set system, or switches.
// A solution has one option for each entry. For a subset, the options 0 and 1 say out and in.

import { SIDE } from "./camera.js";
import { button, html, say, setAttributes, svg } from "./elements.js";
import { graphDrawing } from "./graphs.js";
import { arrange, label } from "./labels.js";

const MOST_CYCLED = 4; // An entry with more options gets a list in place of a button.

/** Move to the nearest listed solution that has this option at entry j. */
function choose(stage, j, option = nextOption(stage, j)) {
  const distance = (row) => row.reduce((sum, x, k) => sum + (x !== stage.solution[k]), 0);
  const rows = stage.problem.solutions.filter((row) => row[j] === option);
  if (rows.length) stage.move(rows.reduce((a, b) => (distance(a) <= distance(b) ? a : b)));
}

function nextOption({ problem, solution }, j) {
  const used = [...new Set(problem.solutions.map((row) => row[j]))].sort((a, b) => a - b);
  return used.find((option) => option > solution[j]) ?? used[0];
}

function control(stage, j) {
  const { entries, options, solutions, isSubset } = stage.problem;
  const between = /^\d/.test(entries[j]) ? ":" : " ="; // "1 = 0" would read as an equation.
  const disabled = solutions.every((row) => row[j] === solutions[0][j]);
  if (options.length > MOST_CYCLED) {
    const list = html("select", {}, ...options.map((text) => html("option", {}, text)));
    list.addEventListener("change", () => choose(stage, j, list.selectedIndex));
    const draw = () => Object.assign(list, { selectedIndex: stage.solution[j] });
    return { element: html("label", {}, `${entries[j]} `, list), draw };
  }
  const element = Object.assign(
    button("", () => choose(stage, j)),
    { disabled },
  );
  function draw() {
    const option = stage.solution[j];
    say(element, isSubset ? entries[j] : `${entries[j]}${between} ${options[option]}`);
    setAttributes(element, { class: ownColour(stage, j) ? "switch" : `switch option-${option}` });
    if (options.length === 2) setAttributes(element, { "aria-pressed": option === 1 });
  }
  return { element, draw };
}

/** An option such as "red" is shown in its own colour. */
function ownColour(stage, j) {
  const option = stage.problem.options[stage.solution[j]];
  return /^[a-z]+$/i.test(option) && CSS.supports("color", option) ? option : "";
}

/** Lets a shape show and change the entry that it stands for, if there is one. */
function linked(stage, element, entry) {
  if (entry === null) return () => {};
  element.addEventListener("click", () => choose(stage, entry));
  return () => {
    setAttributes(element, { "data-option": stage.solution[entry] });
    element.style.fill = ownColour(stage, entry);
  };
}

function graphPicture(stage) {
  const { vertices, edges } = stage.problem.shape;
  const graph = graphDrawing(
    vertices.map((vertex) => vertex.name),
    edges.map((edge) => edge.ends),
  );
  const updates = [
    ...graph.vertices.map((one, v) => linked(stage, one, vertices[v].entry)),
    ...graph.edges.map((one, i) => linked(stage, one, edges[i].entry)),
  ];
  return { element: graph.element, draw: () => updates.map((update) => update()) };
}

/** A row for each set, with a dot at each of its members. A dot is filled once it is chosen. */
function setsPicture(stage) {
  const { rows, columns } = stage.problem.shape;
  const [left, top] = [84, 30];
  const across = Math.min(56, (SIDE - left - 6) / columns.length);
  const down = Math.max(16, Math.min(36, 300 / rows.length));
  const height = top + down * rows.length + 6;
  const [x, y] = [(j) => left + across * (j + 0.5), (i) => top + down * (i + 0.5)];
  const band = (box, entry) => [svg("rect", { class: "band", rx: 6, ...box }), entry];
  const bands = [
    ...columns.map(({ entry }, j) =>
      band({ x: x(j - 0.45), y: 4, width: 0.9 * across, height: height - 8 }, entry),
    ),
    ...rows.map(({ entry }, i) =>
      band({ x: 4, y: y(i - 0.45), width: SIDE - 8, height: 0.9 * down }, entry),
    ),
  ].filter(([, entry]) => entry !== null);
  const updates = bands.map(([element, entry]) => linked(stage, element, entry));
  const lines = rows.map((_, i) =>
    svg("path", { class: "axis", d: `M${left},${y(i)}H${x(columns.length - 0.5)}` }),
  );
  const r = Math.min(9, across / 2.4, down / 2.4);
  const dots = rows.flatMap((row, i) =>
    row.members.map(([j, negated]) => {
      const bar = negated ? [svg("path", { d: `M${-r / 2},0H${r / 2}` })] : [];
      const place = { class: "member", transform: `translate(${x(j)},${y(i)})` };
      const element = svg("g", place, svg("circle", { r }), ...bar);
      const entry = row.entry ?? columns[j].entry;
      updates.push(() => element.classList.toggle("chosen", stage.solution[entry] === 1 - negated));
      return element;
    }),
  );
  const names = [
    ...rows.map((row, i) => label("tick", [left / 2, y(i)], row.name)),
    ...columns.map((column, j) => label("tick", [x(j), top / 2 + 2], column.name)),
  ];
  const element = svg(
    "svg",
    { viewBox: `0 0 ${SIDE} ${height}`, class: "picture" },
    ...bands.map(([one]) => one),
    ...lines,
    ...dots,
    ...arrange(names, [], height),
  );
  return { element, draw: () => updates.map((update) => update()) };
}

const SHAPES = { graph: graphPicture, sets: setsPicture };

export function listedPicture(stage) {
  const { shape, entries, facts, remark } = stage.problem;
  const controls = entries.map((_, j) => control(stage, j));
  const pictures = shape ? [SHAPES[shape.kind](stage)] : [];
  const element = html(
    "div",
    {},
    ...pictures.map((one) => one.element),
    html("div", { class: "switches" }, ...controls.map((one) => one.element)),
    ...[facts, remark].map((text) => html("p", { class: "remark" }, text)),
  );
  return { element, draw: () => [...pictures, ...controls].map((part) => part.draw()) };
}

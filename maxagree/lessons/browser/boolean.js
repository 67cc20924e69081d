// Live pictures of a formula and of a cut. A button for each variable flips it.

import { button, html, mark, pointing, say, setAttributes, svg } from "./elements.js";
import { graphDrawing } from "./graphs.js";

const [MOST_IN_ONE_COLUMN, MOST_SPELLED] = [10, 20];

const flip = (stage, v) => stage.move(stage.solution.with(v, !stage.solution[v]));

function switches(stage) {
  const buttons = stage.problem.entries.map((_, v) => button("", () => flip(stage, v)));
  const draw = () =>
    buttons.forEach((one, v) => {
      say(one, `${stage.problem.entries[v]} = ${stage.solution[v]}`);
      setAttributes(one, { class: "switch", "aria-pressed": stage.solution[v] });
    });
  return { element: html("div", { class: "switches" }, ...buttons), draw };
}

export function formulaPicture(stage) {
  const variables = switches(stage);
  const clauses = stage.problem.texts.map((text, i) => {
    const light = { onfocus: () => stage.point([i]), onblur: () => stage.point(null) };
    const attributes = {
      type: "button",
      class: "item",
      "data-items": i,
      ...pointing(stage, [i]),
      ...light,
    };
    return html(
      "button",
      attributes,
      html("small", {}, `${i + 1}`),
      html("span", {}, text),
      html("b"),
    );
  });
  const isLong = clauses.length > MOST_IN_ONE_COLUMN;
  const list = html("div", { class: isLong ? "clauses many" : "clauses" }, ...clauses);
  const image = imageLine(stage);
  function draw() {
    variables.draw();
    image.draw();
    clauses.forEach((clause, i) => {
      mark(clause, stage, [i]);
      const sign = stage.right[i] ? "✓" : "✗";
      say(clause.lastChild, isLong ? sign : `${sign} ${stage.right[i]}`);
    });
    if (stage.lit.size && !list.matches(":hover, :focus-within")) {
      list.scrollTop = clauses[Math.min(...stage.lit)].offsetTop - 4;
    }
  }
  return { element: html("div", {}, variables.element, list, image.element), draw };
}

/** What the lit item becomes. On a narrow screen the next picture is out of sight. */
function imageLine(stage) {
  const element = html("p", { class: "remark becomes" });
  function draw() {
    const { next } = stage;
    const items = stage.lit.size === 1 && next?.lit.size <= MOST_SPELLED ? [...next.lit] : [];
    const texts = items.map((i) => `${next.problem.texts[i]} ${next.right[i] ? "✓" : "✗"}`);
    say(
      element,
      texts.length
        ? `It becomes ${texts.map((text) => text.replaceAll(" ", "\u00a0")).join(", ")}`
        : "",
    );
  }
  return { element, draw };
}

export function cutPicture(stage) {
  const { entries, literals, texts } = stage.problem;
  const [variables, image] = [switches(stage), imageLine(stage)];
  const ends = literals.map((pair) => pair.map((literal) => Math.abs(literal) - 1));
  const { element, vertices, edges } = graphDrawing(entries, ends);
  edges.forEach((edge, i) => {
    const kind = literals[i][0] * literals[i][1] < 0 ? "item negative-edge" : "item";
    setAttributes(edge, { class: kind, "data-items": i, ...pointing(stage, [i]) });
    edge.prepend(svg("title", {}, texts[i]));
  });
  for (const [v, vertex] of vertices.entries())
    vertex.addEventListener("click", () => flip(stage, v));
  function draw() {
    variables.draw();
    image.draw();
    for (const [i, edge] of edges.entries()) mark(edge, stage, [i]);
    for (const [v, vertex] of vertices.entries()) {
      vertex.setAttribute("class", `vertex ${stage.solution[v] ? "positive" : "negative"}`);
    }
  }
  return { element: html("div", {}, element, variables.element, image.element), draw };
}

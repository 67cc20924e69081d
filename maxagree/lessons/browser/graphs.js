// A graph with its vertices on a circle.

import { SIDE } from "./camera.js";
import { svg } from "./elements.js";
import { arrange, label } from "./labels.js";

const [GRAPH_HEIGHT, MOST_STRAIGHT] = [300, 10];

/** The picture, and its elements for the vertices and for the edges, which are pairs of indices. */
export function graphDrawing(names, pairs) {
  const at = (v, radius = 112) => {
    const angle = (2 * Math.PI * v) / names.length;
    return [SIDE / 2 + radius * Math.sin(angle), GRAPH_HEIGHT / 2 - radius * Math.cos(angle)];
  };
  const edges = pairs.map(([u, v]) => {
    // Among many vertices, a straight edge between near ones would hide behind those between.
    const bend = names.length > MOST_STRAIGHT ? 0.62 : 1;
    const middle = at(u, 112 * bend).map((x, j) => (x + at(v, 112 * bend)[j]) / 2);
    const d = u === v ? `M${at(u)}c-45,45 45,45 0,0` : `M${at(u)}Q${middle} ${at(v)}`;
    return svg("g", {}, ...["halo", "edge"].map((kind) => svg("path", { class: kind, d })));
  });
  const r = Math.min(12, 220 / names.length);
  const vertices = names.map((name, v) =>
    svg("circle", { class: "vertex", cx: at(v)[0], cy: at(v)[1], r }, svg("title", {}, name)),
  );
  const labels = names.map((name, v) => label("name", at(v, 126 + r), name));
  const element = svg(
    "svg",
    {
      viewBox: `0 0 ${SIDE} ${GRAPH_HEIGHT}`,
      class: pairs.length > 20 ? "picture dense" : "picture",
    },
    ...edges,
    ...vertices,
    ...arrange(
      labels,
      names.map((_, v) => at(v)),
      GRAPH_HEIGHT,
    ),
  );
  return { element, vertices, edges };
}

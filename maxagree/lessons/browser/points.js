// Live pictures of points. A picture is an `element`, and a function `draw` that updates it.

import { Camera, clamp, inner, SIDE, unit } from "./camera.js";
import { ARROWS, mark, pointing, setAttributes, svg } from "./elements.js";
import { ballHandles, halfspaceHandles } from "./handles.js";
import { label, labelLayer } from "./labels.js";
import {
  axisLabels,
  drawAxes,
  drawBall,
  drawConstruction,
  drawHalfspace,
  drawMargin,
  guideLabels,
} from "./scenery.js";

const MOST_ANNOTATED = 60;
const RADIANS_PER_PIXEL = 0.012;

/** One marker for each place and label, since a gadget puts many points in the same place. */
export function makeMarkers(stage, rows, placeOf) {
  const { labels, weights, texts, numbers } = stage.problem;
  const groups = new Map();
  for (const i of rows) {
    const key = String([placeOf(i).map((x) => x.toPrecision(12)), labels?.[i]]);
    groups.set(key, [...(groups.get(key) ?? []), i]);
  }
  const few = groups.size <= MOST_ANNOTATED;
  const r = groups.size <= MOST_ANNOTATED / 2 ? 6 : 4.2;
  return [...groups.values()].map((items) => {
    const weight = items.reduce((sum, i) => sum + weights[i], 0n);
    const note = few && weight > 1n ? `×${weight}` : "";
    const d = `M0,${-1.2 * r}L${1.2 * r},0L0,${1.2 * r}L${-1.2 * r},0Z`;
    const element = svg(
      "g",
      { class: "item", "data-items": items.join(" "), ...pointing(stage, items) },
      svg(
        "title",
        {},
        items
          .slice(0, 8)
          .map((i) => `Point ${numbers[i]}: ${texts[i]}`)
          .join("\n"),
      ),
      svg("circle", { class: "halo", r: 2.4 * r }),
      svg("circle", { class: "ring", r: 1.8 * r }),
      labels?.[items[0]] < 0
        ? svg("path", { class: "negative", d })
        : svg("circle", { class: "positive", r }),
    );
    return { items, element, note };
  });
}

/** A note that gives a marker's row numbers. */
export const numbered = (problem) => (items) => items.map((i) => problem.numbers[i]).join(", ");

/** The markers' notes. Those of lit markers get the first choice of places. */
function notes(stage, markers, note) {
  const isLit = ({ items }) => items.some((i) => stage.lit.has(i));
  return markers
    .toSorted((a, b) => isLit(b) - isLit(a))
    .map((marker) => label("note", marker.place, note?.(marker.items) ?? marker.note));
}

function makeHandle(handle) {
  const element = svg(
    "g",
    { class: `handle ${handle.kind}`, tabindex: 0, role: "application" },
    svg("title", {}, `${handle.name}: drag, or use the arrow keys`),
    svg("circle", { class: "reach", r: 20 }),
    handle.kind === "turn"
      ? svg("path", { class: "grip", d: "M10,0L-8,-9L-8,9Z" })
      : svg("rect", { class: "grip", x: -6, y: -6, width: 12, height: 12, rx: 2 }),
  );
  // A finger on a handle drags it. Elsewhere it still scrolls the page.
  element.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  onArrows(element, handle.press);
  return { ...handle, element };
}

function onArrows(element, pressed) {
  element.addEventListener("keydown", (event) => {
    if (event.target !== element || !ARROWS[event.key]) return;
    event.preventDefault();
    pressed(ARROWS[event.key]);
  });
}

/** Calls `dragged(start, place, previous)` with the element where the drag began. */
function onDrag(picture, dragged) {
  const placeOf = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY);
    const { x, y } = point.matrixTransform(picture.getScreenCTM().inverse());
    return [x, y];
  };
  let drag = null;
  picture.addEventListener("pointerdown", (event) => {
    drag = event.button ? null : { start: event.target, previous: placeOf(event) };
  });
  picture.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) return;
    const place = placeOf(event);
    if (!picture.hasPointerCapture(event.pointerId)) {
      // A click, or a finger that starts to scroll, moves a little and is no drag.
      const [dx, dy] = place.map((x, j) => Math.abs(x - drag.previous[j]));
      const mayScroll = event.pointerType === "touch" && !drag.start.closest(".handle");
      if (mayScroll ? dx < 12 : dx + dy < 3) return;
      picture.setPointerCapture(event.pointerId);
    }
    dragged(drag.start, place, drag.previous);
    drag.previous = place;
  });
  picture.addEventListener("pointerup", () => {
    drag = null;
  });
}

export const frame = (height, name, ...layers) =>
  svg(
    "svg",
    { viewBox: `0 0 ${SIDE} ${height}`, class: "picture", role: "group", "aria-label": name },
    ...layers,
  );

export const placeAt = (element, [x, y], angle = 0) =>
  element.setAttribute("transform", `translate(${x},${y}) rotate(${angle})`);

/** Some `rows` of a problem on up to three of its `axes`. By default, all of both.
 * `note` gives the text above a marker from its items. */
export function pointsPicture(stage, options = {}) {
  const { problem } = stage;
  const { rows = [...problem.weights.keys()], axes = [...problem.columns.keys()] } = options;
  if (axes.length > 3) return distancesPicture(stage, rows);
  const isBall = problem.kind === "ball";
  const placeOf = (i) => axes.map((j) => problem.places[i][j]);
  const camera = new Camera(rows.map(placeOf), {
    centred: problem.rays || !(isBall || problem.threshold),
    rays: problem.rays,
    radius: problem.radius?.float,
  });
  const boundary = camera.plane(
    axes.map((j) => stage.solution[j].float),
    0,
  );
  if (axes.length === 3 && boundary) camera.lookAlong(boundary.normal);
  const makers = isBall ? ballHandles : halfspaceHandles;
  const handles = stage.move ? makers(stage, camera, axes, rows).map(makeHandle) : [];
  const markers = makeMarkers(stage, rows, placeOf);
  const words = labelLayer(camera.height);
  const [grid, scenery, shaft] = [svg("g"), svg("g"), svg("path", { class: "shaft" })];
  const element = frame(
    camera.height,
    `${problem.name} picture`,
    scenery,
    grid,
    shaft,
    ...markers.map((marker) => marker.element),
    words.element,
    ...handles.map((handle) => handle.element),
  );

  function look() {
    grid.replaceChildren(
      ...drawAxes(camera, problem.rays),
      ...drawConstruction(camera, problem.places, options),
    );
    for (const marker of markers) {
      const u = camera.toBox(placeOf(marker.items[0]));
      marker.place = camera.toScreen(u);
      placeAt(marker.element, marker.place);
      marker.element.classList.toggle("behind", problem.rays && inner(u, camera.eye) < -1e-9);
    }
  }

  function draw() {
    const v = axes.map((j) => stage.solution[j].float);
    const [t, mu] = [problem.threshold ? stage.solution.at(-1).float : 0, stage.margin.float];
    if (isBall) scenery.replaceChildren(...drawBall(camera, problem, v, mu));
    else scenery.replaceChildren(...drawHalfspace(camera, problem, v, t));
    if (!isBall && mu && axes.length === problem.columns.length) {
      scenery.append(...drawMargin(camera, problem, v, t, mu));
    }
    for (const { element, items } of markers) mark(element, stage, items);
    const labels = [
      ...axisLabels(
        camera,
        axes.map((j) => problem.columns[j]),
        problem.rays,
      ),
      ...guideLabels(camera, options),
      ...notes(stage, markers, options.note),
    ];
    // Only notes can come near the handles, and without them the labels need not follow a drag.
    const grips = options.note ? handles.map((one) => camera.toScreen(one.place())) : [];
    words.show(labels, [...markers.map((one) => one.place), ...grips]);
    for (const handle of handles) {
      const [[x, y], [x0, y0]] = [handle.place, handle.tail ?? handle.place].map((at) =>
        camera.toScreen(at()),
      );
      placeAt(handle.element, [x, y], (Math.atan2(y - y0, x - x0) * 180) / Math.PI);
      if (handle.tail) shaft.setAttribute("d", `M${x0},${y0}L${x},${y}`);
    }
  }

  function turnView(across, down) {
    camera.turnTo(
      camera.azimuth - across * RADIANS_PER_PIXEL,
      camera.elevation + down * RADIANS_PER_PIXEL,
    );
    look();
    draw();
  }

  onDrag(element, (start, place, previous) => {
    const held = handles.find((handle) => handle.element.contains(start));
    if (!held && axes.length === 3) return turnView(place[0] - previous[0], place[1] - previous[1]);
    const handle = held ?? handles[0];
    handle?.drag(camera.fromScreen(place, handle.place()).map((x) => clamp(x, 1.3)));
  });
  if (axes.length === 3) {
    setAttributes(element, {
      tabindex: 0,
      "aria-label": `${problem.name} picture: arrow keys turn it`,
    });
    onArrows(element, ([x, y]) => turnView(10 * x, -10 * y));
  }
  look();
  return { element, draw };
}

/** Above three dimensions: each point's signed distance to the boundary. The boxes move it. */
function distancesPicture(stage, rows) {
  const { problem } = stage;
  const height = 260;
  const words = labelLayer(height);
  const markers = makeMarkers(stage, rows, (i) => problem.places[i]);
  const half = (kind, x) => svg("rect", { class: kind, x, width: SIDE / 2, height });
  const element = frame(
    height,
    `${problem.name} picture`,
    half("positive-side", SIDE / 2),
    ...(problem.labels ? [half("negative-side", 0)] : []),
    svg("path", { class: "boundary", d: `M${SIDE / 2},0V${height - 20}` }),
    ...markers.map((marker) => marker.element),
    words.element,
  );
  function draw() {
    const v = stage.solution.map((q) => q.float);
    const distance = (place) =>
      problem.kind === "ball"
        ? problem.radius.float - Math.hypot(...place.map((x, j) => x - v[j]))
        : inner(problem.threshold ? [...place, -1] : place, unit(v));
    const distances = markers.map(({ items }) => distance(problem.places[items[0]]));
    const widest = Math.max(...distances.map(Math.abs)) || 1;
    markers.forEach((marker, k) => {
      const spread = (k * 0.618) % 1; // Multiples of the golden ratio keep neighbours apart.
      marker.place = [SIDE / 2 + (155 * distances[k]) / widest, 28 + (height - 65) * spread];
      placeAt(marker.element, marker.place);
      mark(marker.element, stage, marker.items);
    });
    const name = label("name", [SIDE / 2, height], "signed distance to the boundary");
    const labels = [
      name,
      ...notes(stage, markers, markers.length <= MOST_ANNOTATED / 2 ? numbered(problem) : null),
    ];
    words.show(
      labels,
      markers.map((one) => one.place),
    );
  }
  return { element, draw };
}

// Lifting, scaling and reflecting as motion: each point travels from its old place to its new one.

import { Camera, moved } from "./camera.js";
import { button, html, mark, say, slider, svg } from "./elements.js";
import { arrange } from "./labels.js";
import { frame, makeMarkers, placeAt } from "./points.js";
import { axisLabels, drawAxes, drawHalfspace } from "./scenery.js";

const FRAMES = 100; // For each step.
const MILLISECONDS_PER_STEP = 2200;
const WORDS = {
  lift: ["Lifting", "The points rise to the height 1. The boundary slides to the origin."],
  scale: ["Scaling", "Each point moves along its ray to the length 1, and keeps its side."],
  reflect: ["Reflecting", "Each negative point crosses the origin to its opposite."],
};

const between = (a, b, part) => moved(a, moved(b, a, -1), part);

/** Step j's points, where they start and end, and a function that draws any moment between. */
function leg(chain, j) {
  const [step, source, target] = [chain.steps[j], chain.stages[j], chain.stages[j + 1]];
  const { columns, places } = target.problem;
  const starts = source.problem.places.map((place) => columns.map((_, k) => place[k] ?? 0));
  const ends = starts.map((start, i) => places[step.origins.indexOf(i)] ?? start);
  const camera = new Camera(ends, { centred: true });
  const isLift = step.motion === "lift";
  const zooms = [isLift ? ends : starts, ends].map((all) =>
    columns.map(() => Math.max(1, ...all.flat().map(Math.abs))),
  );
  const markers = makeMarkers(source, [...starts.keys()], (i) => starts[i]);
  function scene(part) {
    const w = target.solution.map((q) => q.float);
    camera.halves = between(...zooms, part);
    const plane = camera.plane(w, 0);
    if (columns.length === 3 && plane) camera.lookAlong(plane.normal);
    const trails = markers.map(({ element, items }) => {
      const [start, end] = [starts[items[0]], ends[items[0]]];
      const way = [start, between(start, end, part)].map((place) => camera.toBox(place));
      placeAt(element, camera.toScreen(way[1]));
      mark(element, source, items);
      return svg("path", { class: "trail", d: camera.path(way) });
    });
    // Halfway up, this threshold leaves each point on the side where it began.
    const t = isLift ? -w.at(-1) * (1 - part) : 0;
    return [
      ...drawHalfspace(camera, { labels: source.problem.labels }, w, t),
      ...drawAxes(camera, !isLift),
      ...trails,
      ...arrange(axisLabels(camera, columns, !isLift), [], camera.height),
    ];
  }
  return { scene, markers, height: camera.height, words: WORDS[step.motion] };
}

/** A picture with a slider and a button that plays these steps, one after the other. */
export function motionFigure(chain, steps) {
  const legs = steps.map((j) => leg(chain, j));
  const last = FRAMES * legs.length;
  const [scenery, points, heading, detail] = [svg("g"), svg("g"), html("b"), html("small")];
  let [position, shown, request] = [0, null, null];
  function stop() {
    request = cancelAnimationFrame(request);
  }
  function play() {
    const start = position < last ? position : 0;
    const began = performance.now();
    const advance = () => {
      position = Math.min(
        last,
        start + (FRAMES * (performance.now() - began)) / MILLISECONDS_PER_STEP,
      );
      request = position < last ? requestAnimationFrame(advance) : null;
      draw();
    };
    advance();
  }
  const playButton = button("Play", () => {
    (request ? stop : play)();
    draw();
  });
  const progress = slider("motion", last, (value) => {
    stop();
    position = value;
    draw();
  });
  function draw() {
    const k = Math.max(0, Math.ceil(position / FRAMES) - 1);
    if (shown !== legs[k]) points.replaceChildren(...legs[k].markers.map((one) => one.element));
    shown = legs[k];
    scenery.replaceChildren(...shown.scene(position / FRAMES - k));
    say(heading, shown.words[0]);
    say(detail, shown.words[1]);
    say(playButton, request ? "Pause" : "Play");
    progress.value = position;
  }
  const element = html(
    "figure",
    {},
    html("figcaption", {}, heading, detail),
    frame(legs.at(-1).height, "The points in motion", scenery, points),
    html("div", { class: "controls" }, playButton, progress),
  );
  // Drawing it is the dearest part of a drag elsewhere, so out of sight it waits.
  let isInSight = false;
  new IntersectionObserver((changes) => {
    isInSight = changes.at(-1).isIntersecting;
    if (isInSight) draw();
  }).observe(element);
  draw();
  return { element, draw: () => isInSight && draw() };
}

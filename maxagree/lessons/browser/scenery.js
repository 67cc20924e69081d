// All that lies behind the points of a picture: the axes, the boundary and the margin.

import { inner, latitude, moved, SIDE, scaled, unit } from "./camera.js";
import { svg } from "./elements.js";
import { label } from "./labels.js";
import { roundStep } from "./rational.js";

const ORIGIN = [0, 0, 0];
const AXES = [0, 1, 2].map((j) => ORIGIN.with(j, 1));
const FAR = 9; // In the box's units, this is well outside any picture.

const line = (camera, kind, points) => svg("path", { class: kind, d: camera.path(points) });

function circle(camera, kind, centre, radius) {
  const [cx, cy] = camera.toScreen(centre);
  return svg("circle", { class: kind, cx, cy, r: radius * camera.pixels });
}

/** A circle on the unit sphere, faint where it passes behind. */
function onSphere(camera, kind, pole, height) {
  const points = latitude(pole, height);
  const front = points.map((u) => (inner(u, camera.eye) >= 0 ? u : null));
  return [line(camera, `${kind} behind`, points), line(camera, kind, front)];
}

/** Round values along each axis of a flat picture, each with its axis and its place in the box. */
function ticks(camera, rays) {
  return camera.middle.flatMap((middle, j) => {
    const half = camera.halves[j];
    const step = roundStep(half * (rays ? 1 : 0.8)).float;
    return [-4, -3, -2, -1, 0, 1, 2, 3, 4]
      .map((k) => Number(((Math.round(middle / step) + k) * step).toPrecision(12)))
      .map((value) => ({ value, j, u: scaled(AXES[j], (value - middle) / half) }))
      .filter(({ u }) => Math.abs(u[j]) <= 1.12);
  });
}

export function drawAxes(camera, rays) {
  const radius = 1 / camera.halves[0];
  const sphere = rays && camera.dimension > 1 ? [circle(camera, "sphere", ORIGIN, radius)] : [];
  if (camera.dimension === 3) {
    const spokes = AXES.map((axis) =>
      line(camera, "axis", [scaled(axis, -1.1), scaled(axis, 1.1)]),
    );
    const equator = latitude(AXES[2], 0).map((u) => scaled(u, radius));
    return [...sphere, ...(rays ? [line(camera, "axis", equator)] : []), ...spokes];
  }
  const grid = ticks(camera, rays).map(({ value, j, u }) => {
    const ends = [-FAR, FAR].map((far) => moved(u, AXES[1 - j], far));
    return line(camera, value ? "grid" : "axis", ends);
  });
  return [...grid, ...sphere];
}

export function axisLabels(camera, names, rays) {
  if (camera.dimension === 3) {
    return AXES.map((axis, j) => label("name", camera.toScreen(scaled(axis, 1.22)), names[j]));
  }
  const numbers = ticks(camera, rays).map(({ value, j, u }) => {
    const [x, y] = camera.toScreen(u);
    return label("tick", j ? [0, y - 7] : [x, camera.height], String(value).replace("-", "−"));
  });
  const across = label("name", [SIDE, camera.height - 25], `${names[0]} →`);
  return [...numbers, across, label("name", [0, 0], names[1] && `↑ ${names[1]}`)];
}

/** The name of the hyperplane that a step uses. */
export function guideLabels(camera, { guide }) {
  if (!guide || camera.dimension === 3) return [];
  const { normal, distance } = camera.plane(guide.w, guide.t);
  const [x, y] = camera.toScreen(moved(scaled(normal, distance), [-normal[1], normal[0], 0], -0.9));
  return [label("name", [x, y + 18], guide.name)];
}

/** A hyperplane that the step uses, and a line from each point to where it was or will be. */
export function drawConstruction(camera, places, { guide, trails }) {
  const parts = (trails ?? []).flatMap((other, i) => {
    const ends = [places[i], other].map((place) => camera.toBox(place));
    return [line(camera, "trail", ends), circle(camera, "sphere", ends[1], 0.025)];
  });
  if (!guide) return parts;
  const { normal, distance } = camera.plane(guide.w, guide.t);
  const foot = scaled(normal, distance);
  if (camera.dimension === 3) {
    return [
      ...parts,
      line(
        camera,
        "trail",
        latitude(normal, 0).map((u) => moved(foot, u, 1.2)),
      ),
    ];
  }
  const along = (far) => moved(foot, [-normal[1], normal[0], 0], far);
  return [...parts, line(camera, "trail", [along(-FAR), along(FAR)])];
}

export function drawHalfspace(camera, problem, w, t) {
  const plane = camera.plane(w, t);
  if (!plane) {
    // With w = 0 there is no boundary: all of space is on one side, or on neither.
    const side = t < 0 ? "positive-side" : "negative-side";
    return t ? [circle(camera, side, ORIGIN, FAR)] : [];
  }
  const { normal, distance } = plane;
  const foot = scaled(normal, distance);
  if (camera.dimension === 3) {
    if (problem.rays) return drawCap(camera, normal, 0);
    const disc = latitude(normal, 0).map((u) => moved(foot, u, 1.4));
    return [line(camera, "positive-side", disc), line(camera, "boundary", disc)];
  }
  const ends = [-FAR, FAR].map((far) => moved(foot, [-normal[1], normal[0], 0], far));
  const side = (kind, far) =>
    line(camera, kind, [...ends, ...ends.toReversed().map((u) => moved(u, normal, far))]);
  const negative = problem.labels ? [side("negative-side", -FAR)] : [];
  return [side("positive-side", FAR), ...negative, line(camera, "boundary", ends)];
}

function drawCap(camera, pole, height) {
  const rings = [1, 2, 3, 4, 5, 6, 7].map((k) => Math.cos((Math.acos(height) * k) / 8));
  const hatching = rings.flatMap((ring) => onSphere(camera, "hatching", pole, ring));
  return [...hatching, ...onSphere(camera, "boundary", pole, height)];
}

/** Where the cosine with the normal is ±mu. With a threshold, that is so after the lift. */
export function drawMargin(camera, problem, w, t, mu) {
  const normal = unit(problem.threshold ? [...w, -t] : w);
  if (normal.length > 3 || normal.length < 2) return [];
  const heights = problem.labels && !problem.threshold ? [mu, -mu] : [mu];
  return heights.flatMap((height) => {
    if (camera.dimension === 3) {
      return problem.rays ? onSphere(camera, "margin", normal, height) : [];
    }
    if (normal.length === 3) {
      const cone = latitude(normal, height);
      const points = cone.flatMap(([x, y, z], k) => {
        const gap = k && cone[k - 1][2] * z <= 0 ? [null] : [];
        return [...gap, z ? camera.toBox([x / z, y / z]) : null];
      });
      return [line(camera, "margin", points)];
    }
    return [-1, 1].map((turn) => {
      const sine = turn * Math.sqrt(1 - height ** 2);
      const [x, y] = moved(scaled(normal, height), [-normal[1], normal[0]], sine);
      if (!problem.threshold) return line(camera, "margin", [ORIGIN, [FAR * x, FAR * y, 0]]);
      const at = camera.toBox([x / (y || 1e-9)]);
      return line(camera, "margin", [at.with(1, -FAR), at.with(1, FAR)]);
    });
  });
}

export function drawBall(camera, problem, z, mu) {
  const [centre, radius] = [camera.toBox(z), problem.radius.float / camera.halves[0]];
  const parts = ["positive-side", "boundary"].map((kind) => circle(camera, kind, centre, radius));
  if (mu) parts.push(circle(camera, "margin", centre, radius * (1 - mu)));
  const length = Math.hypot(...z);
  if (camera.dimension === 3 && problem.rays && length > 0 && length < 2) {
    // On the unit sphere, |x - z| < 1 says that the cosine of x and z exceeds |z|/2.
    const sphere = {
      eye: camera.eye,
      path: (points) => camera.path(points.map((u) => u && camera.toBox(u))),
    };
    parts.push(...drawCap(sphere, unit(z), length / 2));
  }
  return parts;
}

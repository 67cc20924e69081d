// The words in a picture, placed so that none covers another or leaves the frame.

import { SIDE } from "./camera.js";
import { setAttributes, svg } from "./elements.js";

// Measuring text would make the browser lay out the page again, so its size is estimated.
const [LETTER_WIDTH, LINE_HEIGHT] = [7.4, 15];
const AROUND = [
  [0, -1],
  [0, 1],
  [1, 0],
  [-1, 0],
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];

/** The kinds of label, the most important first. Each gives the shifts that it may try. */
const SHIFTS = {
  name: () => [0, -1, 1, -2, 2, -3, 3].map((lines) => [0, lines * LINE_HEIGHT]),
  note: (width) => AROUND.map(([x, y]) => [x * (width / 2 + (y ? 6 : 11)), y * 18]),
  tick: () => [[0, 0]],
};

/** A label whose middle should be at this place, or for a note beside it. */
export const label = (kind, [x, y], words) => ({ kind, x, y, words });

const overlap = (a, b) =>
  2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;

/** A layer of a picture, which keeps its elements for as long as its labels stay the same. */
export function labelLayer(height) {
  const element = svg("g");
  let shown = "";
  function show(labels, marks) {
    const wanted = JSON.stringify([labels, marks]);
    if (wanted !== shown) element.replaceChildren(...arrange(labels, marks, height));
    shown = wanted;
  }
  return { element, show };
}

/** Text elements for the labels that have room. They keep clear of the `marks`, which are places. */
export function arrange(labels, marks, height) {
  const taken = marks.map(([x, y]) => ({ x, y, width: 16, height: 16 }));
  const inside = (middle, size, room) =>
    Math.max(size / 2 + 2, Math.min(middle, room - size / 2 - 2));
  return Object.keys(SHIFTS).flatMap((kind) =>
    labels
      .filter((one) => one.kind === kind && one.words)
      .flatMap(({ x, y, words }) => {
        const width = Math.min(LETTER_WIDTH * words.length, SIDE - 4);
        const boxes = SHIFTS[kind](width).map(([dx, dy]) => ({
          x: inside(x + dx, width, SIDE),
          y: inside(y + dy, LINE_HEIGHT, height),
          width,
          height: LINE_HEIGHT,
        }));
        const isFree = (box, from) => !taken.slice(from).some((other) => overlap(box, other));
        // An axis must have its name, even where that covers a point.
        const box =
          boxes.find((one) => isFree(one, 0)) ??
          (kind === "name" && boxes.find((one) => isFree(one, marks.length)));
        if (!box) return [];
        taken.push(box);
        return setAttributes(svg("text", { class: kind }, words), { x: box.x, y: box.y });
      }),
  );
}

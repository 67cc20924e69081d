// Making elements. Text always goes in as text nodes, so a user's names are never markup.

import { parse, roundStep } from "./rational.js";

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  return element;
}

const maker =
  (namespace) =>
  (name, attributes = {}, ...children) => {
    const element = document.createElementNS(`http://www.w3.org/${namespace}`, name);
    element.append(...children);
    return setAttributes(element, attributes);
  };

export const html = maker("1999/xhtml");
export const svg = maker("2000/svg");

/** Changes the text only if it differs, so that a screen reader does not repeat it. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const button = (text, onclick) => html("button", { type: "button", onclick }, text);

export function slider(name, max, slid) {
  const input = html("input", { type: "range", min: 0, max, value: 0, "aria-label": name });
  input.addEventListener("input", () => slid(Number(input.value)));
  return input;
}

/** The listeners by which an element lights up its items, while pointed at or once clicked. */
export const pointing = (stage, items) => ({
  onpointerenter: (event) => event.buttons || stage.point?.(items),
  onpointerleave: () => stage.point?.(null),
  onclick: () => stage.pin?.(items),
});

/** Shows whether an element's items are right, and whether they are lit. */
export function mark(element, stage, items) {
  const right = items.every((i) => stage.right[i]);
  const lit = items.some((i) => stage.lit.has(i));
  element.classList.toggle("wrong", !right);
  element.classList.toggle("narrow", right && !items.every((i) => stage.rightWithMargin[i]));
  element.classList.toggle("lit", lit);
}

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** A box for each of these entries of the solution. It takes a decimal or a fraction. */
export function entryBoxes(stage, entries) {
  const boxes = entries.map((j) => {
    const box = html("input", { type: "text", spellcheck: false, autocomplete: "off" });
    box.addEventListener("input", () => {
      const value = parse(box.value);
      const usable = value && Math.abs(value.float) < 1e100;
      box.setAttribute("aria-invalid", !usable);
      if (usable) stage.move(stage.solution.with(j, value));
    });
    box.addEventListener("keydown", (event) => {
      const rise = ARROWS[event.key]?.[1];
      if (!rise) return;
      event.preventDefault();
      const step = roundStep(Math.max(...stage.solution.map((q) => Math.abs(q.float))) / 10 || 1);
      box.value = stage.solution[j].plus(rise > 0 ? step : step.negated());
      box.dispatchEvent(new Event("input"));
    });
    box.addEventListener("blur", draw);
    return box;
  });
  function draw() {
    boxes.forEach((box, k) => {
      const value = stage.solution[entries[k]];
      const isBeingTyped = box === document.activeElement && !parse(box.value)?.compare(value);
      if (isBeingTyped) return;
      box.value = value;
      box.style.width = `${Math.min(Math.max(box.value.length, 4), 24) + 1}ch`;
      box.setAttribute("aria-invalid", false);
    });
  }
  const labels = boxes.map((box, k) => html("label", {}, stage.problem.entries[entries[k]], box));
  return { element: html("div", { class: "entries" }, ...labels), draw };
}

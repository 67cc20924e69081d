// Challenges that check themselves. Python words them, and each kind of page measures an attempt.

import { button, html, say } from "./elements.js";

/** Gives each challenge a Start button. Only the one that was started last is being attempted.
 * `begin(data)` sets the scene. It returns the `figures`, and a function `measure` that gives the
 * number that must reach the goal, or null while the attempt does not meet the conditions. */
export function challenges(root, begin) {
  let attempt = null;
  function stop() {
    if (!attempt) return;
    attempt.pictures.replaceChildren();
    if (!attempt.element.classList.contains("solved")) say(attempt.status, "");
    attempt = null;
  }
  const cards = [...root.querySelectorAll("[data-challenge]")].map((element) => {
    const data = JSON.parse(element.dataset.challenge);
    const [status, pictures] = [
      html("span", { role: "status" }),
      html("div", { class: "figures" }),
    ];
    const start = button("Start", () => {
      stop();
      element.classList.remove("solved");
      attempt = { element, data, status, pictures, ...begin(data) };
      pictures.replaceChildren(...attempt.figures.map((one) => one.element));
      draw();
    });
    element
      .querySelector("details")
      .before(html("p", { class: "attempt" }, start, status), pictures);
    return { element, status };
  });
  function draw() {
    if (!attempt) return;
    const { element, data, status, figures, measure } = attempt;
    for (const one of figures) one.draw();
    const now = measure();
    if (now !== null && data.sense * Number(BigInt(now) - BigInt(data.goal)) >= 0) {
      element.classList.add("solved");
    }
    const progress = now === null ? data.unmet : data.progress.replace("{}", now);
    say(status, element.classList.contains("solved") ? `✓ ${data.praise}` : progress);
  }
  function reset() {
    stop();
    for (const { element, status } of cards) {
      element.classList.remove("solved");
      say(status, "");
    }
  }
  return { draw, reset };
}

// The state of a lesson: a solution at each stage, kept in step by the reductions' maps.
// A problem or a step that the script does not know is null, and no movement passes through it.

import { marginOf, NO_MARGIN, readMargin, readSolution, Stage } from "./problems.js";
import { MAPS, MARGIN_MAPS } from "./reductions.js";

export class Chain {
  constructor(model, changed) {
    Object.assign(this, { model, changed, pinned: null });
    this.steps = model.steps.map((step, j) => step && { ...step, origins: model.origins[j] });
    this.stages = model.stages.map((data) => data && new Stage(data));
    this.stages.forEach((stage, k) => {
      if (!stage) return;
      stage.origins = model.origins[k - 1];
      stage.next = this.stages[k + 1];
      stage.move = (solution) => this.move(k, solution);
      stage.point = (items) => this.point(k, items);
      stage.pin = (items) => this.pin(k, items);
    });
    this.reset();
  }

  reset() {
    for (const stage of this.stages) {
      stage?.set(readSolution(stage.problem.solution), readMargin(stage.problem.margin));
    }
    this.wentBack = this.steps.map(() => false);
  }

  /** Give stage k a solution. It goes forward to the later stages, and back to the earlier. */
  move(k, solution) {
    this.stages[k].set(solution);
    for (let j = k; this.steps[j]; j++) this.#carry(j, false);
    for (let j = k - 1; this.steps[j]; j--) this.#carry(j, true);
    this.changed();
  }

  #carry(j, back) {
    const [step, source, target] = [this.steps[j], this.stages[j], this.stages[j + 1]];
    const [from, to] = back ? [target, source] : [source, target];
    const map = MAPS[step.map][back ? "back" : "forward"];
    const solution = from.isAbsent ? null : map(step, from.solution, source, target);
    if (solution) to.set(solution);
    to.isAbsent = !solution;
    this.wentBack[j] = back;
  }

  slideMargin(mu) {
    let margin = mu.sign ? marginOf(mu) : NO_MARGIN;
    let k = this.model.firstWithMargin;
    for (; ; k++) {
      const { solution, isAbsent } = this.stages[k];
      this.stages[k].set(solution, margin);
      this.stages[k].isAbsent = isAbsent;
      if (!this.steps[k]?.margin) break;
      if (mu.sign) margin = MARGIN_MAPS[this.steps[k].margin](margin);
    }
    // A forward map may depend on the margin, but a map back does not.
    this.steps.forEach((step, j) => {
      if (step && j >= this.model.firstWithMargin && !this.wentBack[j]) this.#carry(j, false);
    });
    this.changed();
  }

  /** Light up some items of stage k, all that they become, and all that they came from. */
  point(k, items) {
    const [start, chosen] = items ? [k, items] : (this.pinned ?? [k, []]);
    const { origins } = this.model;
    const lit = [];
    lit[start] = new Set(chosen);
    for (let j = start; j < origins.length; j++) {
      lit[j + 1] = new Set(origins[j].flatMap((origin, i) => (lit[j].has(origin) ? [i] : [])));
    }
    for (let j = start - 1; j >= 0; j--) {
      lit[j] = new Set([...lit[j + 1]].map((i) => origins[j][i]));
    }
    this.stages.forEach((stage, j) => {
      if (stage) stage.lit = lit[j];
    });
    this.changed();
  }

  /** Keep these items lit when the pointer leaves. Pinning them again lets them go. */
  pin(k, items) {
    this.pinned = !items || String(this.pinned) === String([k, items]) ? null : [k, items];
    this.point(k, null);
  }
}

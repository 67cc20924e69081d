// What each problem counts, as in maxagree.problems.
// A solution is a list: the weights w (then t, if there is one), a centre, or truth values.
// Any other problem is `listed`: Python has counted each of its solutions beforehand.

import { dot, ONE, parse, TWO, ZERO } from "./rational.js";

/** A halfspace is tested against mu², and a ball against (1 - mu)², so no root is taken. */
export const marginOf = (mu) => ({
  float: mu.float,
  squared: mu.squared(),
  inner: ONE.minus(mu).squared(),
});

export const NO_MARGIN = marginOf(ZERO);

/** `table` says whether an item holds, for each list of its literals' truth values in turn. */
function holds(problem, values, i) {
  const truths = problem.literals[i].map(
    (literal) => values[Math.abs(literal) - 1] === literal > 0,
  );
  return problem.table[truths.reduce((row, truth) => 2 * row + truth, 0)];
}

/** For each kind of problem, a function that makes the test of one item. */
const TESTS = {
  formula: (problem, values) => (i) => holds(problem, values, i),
  cut: (problem, sides) => (i) => holds(problem, sides, i),
  listed: () => () => true,

  halfspace(problem, solution, margin) {
    const needed = margin.squared.times(dot(solution, solution));
    return (i) => {
      const row = problem.threshold ? [...problem.points[i], ONE.negated()] : problem.points[i];
      const value = dot(row, solution);
      if (value.sign !== (problem.labels?.[i] ?? 1)) return false;
      return !needed.sign || value.squared().compare(needed.times(dot(row, row))) >= 0;
    };
  },

  ball(problem, centre, margin) {
    // The ball is open, but a point with exactly the margin counts.
    const fits = (slack) => (margin === NO_MARGIN ? slack > 0 : slack >= 0);
    const squaredRadius = margin.inner.times(problem.radius.squared());
    const needed = dot(centre, centre).plus(ONE).minus(squaredRadius).over(TWO).squared();
    return (i) => {
      const point = problem.points[i];
      if (problem.rays) {
        // The row p stands for p/|p|, which is inside when 2 p·z/|p| > |z|² + 1 - radius².
        const along = dot(point, centre);
        return along.sign > 0 && fits(along.squared().compare(needed.times(dot(point, point))));
      }
      const offset = point.map((x, j) => x.minus(centre[j]));
      return fits(squaredRadius.compare(dot(offset, offset)));
    };
  },
};

export function satisfied(problem, solution, margin = NO_MARGIN) {
  const test = TESTS[problem.kind](problem, solution, margin);
  return problem.weights.map((_, i) => test(i));
}

export const total = (problem, chosen) =>
  problem.weights.reduce((sum, weight, i) => (chosen[i] ? sum + weight : sum), 0n);

export const readSolution = (entries) =>
  entries.map((entry) => (typeof entry === "string" ? parse(entry) : entry));

export function readMargin({ float, squared, inner }) {
  if (squared === "0") return NO_MARGIN;
  return { float, squared: squared && parse(squared), inner: inner && parse(inner) };
}

const keyOf = (solution) => String(solution.map((x) => (x.below ? `${x.above}/${x.below}` : x)));

/** A problem with its current solution and margin. Every picture of it draws from this. */
export class Stage {
  constructor(data) {
    this.problem = {
      ...data,
      weights: data.weights.map(BigInt),
      points: data.points?.map(readSolution),
      radius: data.radius && parse(data.radius),
      solutions: data.solutions?.map(readSolution) ?? [],
    };
    this.indices = new Map(this.problem.solutions.map((solution, i) => [keyOf(solution), i]));
    this.lit = new Set();
  }

  set(solution, margin = this.margin ?? NO_MARGIN) {
    Object.assign(this, { solution, margin, hasMargin: margin !== NO_MARGIN, isAbsent: false });
    this.right = satisfied(this.problem, solution);
    this.rightWithMargin = this.hasMargin ? satisfied(this.problem, solution, margin) : this.right;
    this.index = this.indices.get(keyOf(solution));
    const { values, feasible } = this.problem;
    this.isFeasible = !feasible || Boolean(feasible[this.index]);
    this.count = values
      ? values[this.index] && BigInt(values[this.index])
      : total(this.problem, this.right);
    this.countWithMargin = total(this.problem, this.rightWithMargin);
  }

  get isSolution() {
    return this.isFeasible && !this.isAbsent;
  }

  /** The count in a word or two. */
  get brief() {
    if (this.isAbsent) return "–";
    if (this.problem.isDecision) return this.isFeasible ? "accepted" : "not accepted";
    if (!this.isFeasible) return "not feasible";
    return this.hasMargin ? `${this.count} (${this.countWithMargin})` : `${this.count}`;
  }

  get tally() {
    if (this.isAbsent) return "no solution";
    if (this.problem.isDecision || this.count === null) return this.brief;
    const plain = this.problem.tally.replace("{}", this.count);
    if (!this.isFeasible) return `${plain}, but not feasible`;
    const margin = Number(this.margin.float.toPrecision(3));
    return this.hasMargin ? `${plain}\n${this.countWithMargin} with margin ${margin}` : plain;
  }
}

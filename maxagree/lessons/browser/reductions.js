// The solution maps, as in maxagree.reductions. Python makes the instances.

import { marginOf, satisfied, total } from "./problems.js";
import { cleared, dot, exactRoot, integerRoot, ONE, parse, Q, TWO, ZERO } from "./rational.js";

const multiply = (matrix, vector) => matrix.map((row) => dot(row.map(parse), vector));

/** Each map takes the step's data, the solution, and the stages before and after the step. */
export const MAPS = {
  identity: { forward: (_, solution) => solution, back: (_, solution) => solution },
  linear: {
    forward: (step, solution) => multiply(step.forward, solution),
    back: (step, solution) => multiply(step.back, solution),
  },
  gadget: { forward: gadgetForward, back: gadgetBack },
  table: {
    forward: (step, _, source, target) => target.problem.solutions[step.forward[source.index]],
    back: (step, _, source, target) => source.problem.solutions[step.back[target.index]],
  },
  cap: {
    forward: (_, w, source, target) => centreFor(w, source, target),
    back: (_, z) => (z.some((entry) => entry.sign) ? z : [ONE, ...z.slice(1)]),
  },
};

/** What a step makes of a positive margin. */
export const MARGIN_MAPS = {
  identity: (margin) => margin,
  cap: ({ float, squared }) => ({
    float: 1 - Math.sqrt(1 - float ** 2),
    inner: ONE.minus(squared),
  }),
  relax: ({ inner }) => marginOf(ONE.minus(inner).over(TWO)),
};

/** The same truth values, and for each item's auxiliary variables the first best ones. */
function gadgetForward(step, given, source, target) {
  const { auxiliaries, threshold, reference } = step;
  function asSolution(own) {
    const values = reference ? [...own, true] : own;
    if (!target.problem.points) return values;
    const w = values.map((value) => (value ? ONE : ONE.negated()));
    return threshold ? [...w, parse(threshold)] : w;
  }
  const choices = Array.from({ length: 2 ** auxiliaries }, (_, row) =>
    Array.from({ length: auxiliaries }, (_, j) => Boolean((row >> (auxiliaries - 1 - j)) & 1)),
  );
  // No two items share an auxiliary variable, so all of them can try a choice at once.
  const scores = choices.map((choice) => {
    const values = [...given, ...source.right.flatMap(() => choice)];
    const score = source.right.map(() => 0n);
    satisfied(target.problem, asSolution(values)).forEach((right, i) => {
      if (right) score[step.origins[i]] += target.problem.weights[i];
    });
    return score;
  });
  const best = (k) => scores.reduce((top, score, c) => (score[k] > scores[top][k] ? c : top), 0);
  return asSolution([...given, ...source.right.flatMap((_, k) => choices[best(k)])]);
}

function gadgetBack(step, solution, source, target) {
  if (target.problem.points) return source.solution.map((_, v) => solution[v].sign > 0);
  const truth = step.reference ? solution.at(-1) : true;
  return source.solution.map((_, v) => solution[v] === truth);
}

function centreFor(w, source, target) {
  const wanted = source.problem.points.filter((_, i) => source.rightWithMargin[i]);
  if (!wanted.length) return w.map(() => ZERO);
  const count = (centre) => total(target.problem, satisfied(target.problem, centre, target.margin));
  const centre = centreTowards(w, wanted, source.margin);
  if (count(centre) >= source.countWithMargin) return centre;
  // Points with exactly the margin need an irrational centre. Turning w may give them more.
  const places = source.problem.places.filter((_, i) => source.rightWithMargin[i]);
  const turned = centreTowards(widestDirection(places), wanted, source.margin);
  return count(turned) > count(centre) ? turned : centre;
}

/** A rational multiple of w, of a length between the margin and the least cosine with a point. */
function centreTowards(direction, points, margin) {
  const w = cleared(direction);
  const length = dot(w, w);
  const least = margin.squared.over(length);
  let multiple = least.sign ? exactRoot(least) : null;
  if (!multiple) {
    const limits = points
      .filter((p) => dot(p, w).sign > 0)
      .map((p) => dot(p, w).squared().over(dot(p, p).times(length.squared())))
      .filter((limit) => limit.compare(least) > 0)
      .sort((a, b) => a.compare(b));
    multiple = shortRoot(least, limits[0] ?? least.times(TWO));
  }
  return w.map((entry) => entry.times(multiple));
}

/** A short decimal whose square is above `low` and at most `high`. */
function shortRoot(low, high) {
  for (let digits = 0n; ; digits += 1n + digits / 16n) {
    const root = new Q(integerRoot((low.above * 100n ** digits) / low.below) + 1n, 10n ** digits);
    if (root.squared().compare(high) <= 0) return root;
  }
}

/** Near the point of the unit vectors' hull that is nearest to 0, by Gilbert's algorithm. */
function widestDirection(places) {
  const inner = (a, b) => a.reduce((sum, x, j) => sum + x * b[j], 0);
  let v = places[0];
  for (let round = 0; round < 2000; round++) {
    const worst = places.reduce((a, b) => (inner(a, v) <= inner(b, v) ? a : b));
    const way = worst.map((x, j) => x - v[j]);
    const share = Math.min(1, -inner(v, way) / inner(way, way)) || 0;
    v = v.map((x, j) => x + share * way[j]);
  }
  return v.map((x) => parse(x.toPrecision(12)));
}

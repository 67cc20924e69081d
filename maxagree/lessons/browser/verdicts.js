// A step's promise, tested on the solutions that its two stages have now.

import { ONE, parse, Q } from "./rational.js";

const BROKEN = "The promise is broken!";
const bound = (stage) => (stage.problem.sense > 0 ? "at least" : "at most");
const reaches = (stage, count, goal) => stage.problem.sense * new Q(count).compare(goal) >= 0;

function onAnswers(step, from, to, target) {
  const goal = (stage) => (stage === target && step.goal !== null ? parse(step.goal) : null);
  const saysYes = (stage) =>
    stage.isFeasible && (!goal(stage) || reaches(stage, stage.count, goal(stage)));
  const yes = (stage) => (goal(stage) ? `have ${bound(stage)} ${goal(stage)}` : "be accepted");
  if (!saysYes(from)) return `a solution must ${yes(from)} to prove yes, so nothing is promised.`;
  return `this proves yes, so its image should ${yes(to)}. ${saysYes(to) ? "That holds." : BROKEN}`;
}

function onCounts(step, from, to, back) {
  if (!from.isFeasible) return "this solution is not feasible, so nothing is promised.";
  if (!to.isFeasible) return `a feasible solution gives one that is not. ${BROKEN}`;
  const atMargin =
    from.hasMargin && to.hasMargin && step.margin && !(back && step.margin === "relax");
  const [given, got] = [from, to].map((stage) => (atMargin ? stage.countWithMargin : stage.count));
  const start = `${atMargin ? "with the margin, " : ""}the ${from.problem.noun} ${given}`;
  if (step.scale === null) return `${start} gives ${got}.`;
  const [scale, offset] = [parse(step.scale), parse(step.offset)];
  const promised = back
    ? new Q(given).minus(offset).over(scale)
    : scale.times(new Q(given)).plus(offset);
  const isShift = offset.sign > 0 && !scale.compare(ONE);
  const sum = isShift ? `${given} ${back ? "−" : "+"} ${offset} = ${promised}` : promised;
  const cause =
    step.map === "cap" ? "The centre that keeps the tied points is irrational." : BROKEN;
  const fault = reaches(to, got, promised) ? "" : ` ${cause}`;
  return `${start} should give ${bound(to)} ${sum}. It gives ${got}.${fault}`;
}

function outcome(step, source, target, back) {
  const [from, to] = back ? [target, source] : [source, target];
  if (from.isAbsent) return "no solution has come this far.";
  if (to.isAbsent && from.index === undefined) {
    return `the page holds this map only for listed solutions. Change the ${to.problem.name} solution to go on.`;
  }
  if (to.isAbsent) return "the map gives no solution for this one.";
  return step.isKarp ? onAnswers(step, from, to, target) : onCounts(step, from, to, back);
}

export function verdict({ steps, stages, wentBack }, j) {
  const words = outcome(steps[j], stages[j], stages[j + 1], wentBack[j]);
  return `Mapped ${wentBack[j] ? "back" : "forward"}: ${words}`.replace(/-(?=\d)/g, "−");
}

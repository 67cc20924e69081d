"""Depth-first branch and bound on the variables, in slices of bounded work.

A node is bounded under each objective in turn. Any one of them can close it or fix a variable.
"""

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.transcript import Transcript, has_room, write_byte, write_number
from maxagree.solvers.engines.clauses.network import Ints, Network, copy_costs
from maxagree.solvers.engines.clauses.propagation import (
    WORK,
    WORK_LIMIT,
    resolve_failed_literals,
    resolve_paths,
    resolve_triangles,
)
from maxagree.solvers.engines.clauses.state import (
    BEST_COST,
    DEPTH,
    KEPT,
    LENGTH,
    LITERAL,
    LOWER_BOUND,
    NODES,
    Objectives,
    SearchState,
    assign,
    backtrack,
    is_free,
    select,
)

NODE_WORK = 10_000_000
"""The most work spent on one bound, about a tenth of a second."""
NUMBERS_PER_OBJECTIVE = 8
"""The most that an objective writes at a node, apart from its resolutions and fixed literals."""
_DEGREE_SCORE, _UNIT_SCORE, _CYCLE_PREFERENCE = 2, 3, 4
"""The branching score weighs a variable's edges and its unit, and is multiplied on a cycle.

Heavy variables change the bound most, and those on cycles are where the bound is not exact.
"""


@kernel(_nrt=False)
def search_depth_first(
    objectives: Objectives, state: SearchState, start: Ints, goal: tuple[int, Ints, int]
) -> None:
    """Search below the start literals, leaving what is unexplored in ``state.stack``.

    The goal holds the total weight, the best count known to any thread, and the work allowed.
    """
    total, best, allowance = goal
    counters, transcript = state.counters, state.tree.transcript
    counters[BEST_COST] = total + 1
    for literal in start:
        assign(objectives, state, literal)
    least = 0
    while True:
        _visit(objectives, state, total - best[0], least)
        out_of_work = state.tree.counters[WORK] > allowance
        if counters[DEPTH] == 0 or out_of_work or 2 * transcript.used[0] > len(transcript.text):
            return
        counters[DEPTH] -= 1
        least = state.stack[counters[DEPTH], LOWER_BOUND]
        backtrack(objectives, state, state.stack[counters[DEPTH], KEPT])
        assign(objectives, state, state.stack[counters[DEPTH], LITERAL])


@inner
def _visit(objectives: Objectives, state: SearchState, known: int, least: int) -> None:
    """Close the node, or branch.

    `known` is the least cost that any thread has found, and `least` the bound of the parent.
    """
    counters, transcript, n = state.counters, state.tree.transcript, len(state.trail)
    counters[NODES] += 1
    is_leaf = counters[LENGTH] == n
    chosen = -1
    for k in range(len(objectives.scale)):
        if k and not is_leaf and not has_room(transcript, 8 * n + 64):
            break
        network, own = select(objectives, state, k)
        scale, offset = objectives.scale[k], objectives.offset[k]
        if objectives.is_capped:
            _write_line(transcript, ord("o"), k)
        cutoff = _cutoff(objectives, state, k, known)
        is_exact = _bound_node(network, own, cutoff)
        lower_bound = own.relaxed.lower_bound[0]
        if (is_leaf or (is_exact and scale > 0)) and lower_bound < cutoff:
            _try_model(objectives, state, known)
        slack = _cutoff(objectives, state, k, known) - lower_bound
        if slack <= 0:
            _write_line(transcript, ord("x"), -1)
            return
        # Fix each variable whose unit would reach the cutoff. Without caps, the proof lists them
        # on the line of the branch, and the second child pays the chosen variable's unit.
        if objectives.is_capped:
            write_byte(transcript, ord("f"))
        else:
            chosen = _choose_literal(own, slack)
            write_byte(transcript, ord("b"))
            write_number(transcript, chosen)
        for literal in range(2 * n):
            is_forced = own.relaxed.unit[literal] >= slack and is_free(own.free, literal)
            if is_forced and (objectives.is_capped or literal != chosen):
                write_number(transcript, literal)
                assign(objectives, state, literal)
        write_byte(transcript, ord("\n"))
        if not objectives.is_capped:
            second = lower_bound + own.relaxed.unit[chosen]
            _push(state, counters[LENGTH], chosen ^ 1, max(least, second))
            _push(state, counters[LENGTH], chosen, max(least, lower_bound))
            return
        if scale:
            least = max(least, -((offset - lower_bound) // scale))
        if k == 0:
            chosen = _choose_literal(own, slack)
    if chosen < 0 or not is_free(state.free[0], chosen):
        # Variables have been fixed since the choice, so what is left is a node of its own.
        _push(state, counters[LENGTH] - 1, state.trail[counters[LENGTH] - 1], least)
        return
    _write_line(transcript, ord("b"), chosen)
    _push(state, counters[LENGTH], chosen ^ 1, least)
    _push(state, counters[LENGTH], chosen, least)


@inner
def _cutoff(objectives: Objectives, state: SearchState, k: int, known: int) -> int:
    """Every feasible assignment that beats the best one costs less than this in objective k."""
    most = min(known, state.counters[BEST_COST]) - 1
    return objectives.scale[k] * most + objectives.offset[k] + 1


@inner
def _bound_node(network: Network, state: SearchState, cutoff: int) -> bool:
    """Raise ``relaxed.lower_bound``. True if the model and the trail cost exactly that much."""
    costs, relaxed, tree = state.costs, state.relaxed, state.tree
    # This charges for the loops over all variables, and for copying the weights.
    tree.counters[WORK] += len(state.trail) + len(costs.binary) // 16
    tree.counters[WORK_LIMIT] = tree.counters[WORK] + NODE_WORK
    resolve_paths(network, costs, tree, state.free, cutoff)
    _write_line(tree.transcript, ord("r"), -1)
    copy_costs(relaxed, costs)
    for variable in range(len(tree.weakened)):
        tree.weakened[variable] = 0
    if relaxed.lower_bound[0] < cutoff:
        resolve_triangles(network, relaxed, tree, state.free)
    satisfied = resolve_failed_literals(network, relaxed, tree, state.free, cutoff)
    weakened = 0
    for variable in range(len(tree.weakened) if satisfied else 0):
        weakened += tree.weakened[variable]
    return satisfied and not weakened


@inner
def _choose_literal(state: SearchState, slack: int) -> int:
    """The cheaper literal of the variable with the most weight, by preference on a cycle."""
    chosen, highest = -1, -1
    for variable in range(len(state.trail)):
        if is_free(state.free, 2 * variable):
            unit = state.relaxed.unit[2 * variable]
            score = 1 + _DEGREE_SCORE * state.degree[variable] + _UNIT_SCORE * abs(unit)
            score *= _CYCLE_PREFERENCE if state.tree.weakened[variable] else 1
            if abs(unit) >= slack:  # This variable is fixed without branching.
                score = 0
            if score > highest:
                chosen, highest = 2 * variable + (unit < 0), score
    return chosen


@inner
def _try_model(objectives: Objectives, state: SearchState, known: int) -> None:
    """Complete the trail with the last model. It is feasible and better if no objective objects."""
    length = state.counters[LENGTH]
    for variable in range(len(state.trail)):
        if is_free(state.free[0], 2 * variable):
            assign(objectives, state, state.tree.model[variable])
    objections = 0
    for k in range(len(objectives.scale)):
        objections += state.costs.lower_bound[k, 0] >= _cutoff(objectives, state, k, known)
    if not objections:
        state.counters[BEST_COST] = state.costs.lower_bound[objectives.plain, 0]
        for literal in state.trail:
            state.solution[literal >> 1] = literal
    backtrack(objectives, state, length)


@inner
def _push(state: SearchState, kept: int, literal: int, lower_bound: int) -> None:
    row = state.counters[DEPTH]
    state.stack[row, KEPT] = kept
    state.stack[row, LITERAL] = literal
    state.stack[row, LOWER_BOUND] = lower_bound
    state.counters[DEPTH] += 1


@inner
def _write_line(transcript: Transcript, tag: int, number: int) -> None:
    """A negative number is left out."""
    write_byte(transcript, tag)
    if number >= 0:
        write_number(transcript, number)
    write_byte(transcript, ord("\n"))

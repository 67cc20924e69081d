"""The list of engines. A new one is a folder that declares its `ENGINE`, and an entry here."""

from maxagree.solvers.engines import (
    annealing,
    boxes,
    brute,
    clauses,
    cliques,
    cones,
    conflicts,
    contingency,
    cycles,
    elimination,
    integer,
    milp,
    rc2,
    reach,
    sdp,
    separable,
)

ENGINES = {
    engine.name: engine
    for engine in (
        brute.ENGINE,
        boxes.ENGINE,
        reach.ENGINE,
        cones.ENGINE,
        conflicts.ENGINE,
        conflicts.COVERING,
        contingency.ENGINE,
        integer.ENGINE,
        elimination.ENGINE,
        cliques.ENGINE,
        clauses.ENGINE,
        cycles.ENGINE,
        sdp.ENGINE,
        rc2.ENGINE,
        milp.ENGINE,
    )
}
"""A race asks them in this order, and starts at once with any that expects to be very quick."""

HEURISTICS = (separable.ENGINE, annealing.ENGINE)
"""They join the race under `auto`, but cannot solve every task, and so cannot be named."""

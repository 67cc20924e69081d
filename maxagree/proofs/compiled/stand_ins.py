"""The compiled classes and loops that each plain checker takes in place of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from maxagree.proofs.compiled import boxes, chains, integer, margins, subsets, tables, tree


@contextmanager
def stand_ins(kind: str, threads: int) -> Iterator[list[Any]]:
    """The further arguments of this kind's `check`. The proof holds only once the block ends."""
    with tree.Tasks(threads) as tasks:
        arguments: dict[str, list[Any]] = {
            "cones": [tasks.tree],
            "directions": [tasks.tree, boxes.CompiledWalk, subsets.CompiledChecker],
            "margin_cones": [margins.CompiledMarginTree],
            "subspaces": [tasks.tree, subsets.CompiledChecker],
            "integer": [integer.CompiledTree],
            "contingency": [integer.CompiledTree, tables.passing_pairs],
            "clauses": [chains.CompiledLoops()],
        }
        yield arguments[kind]

"""The covering model in a result's details, which must name the user's own rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from maxagree.reductions import Lift, Normalise, Reduced, Reflect

_ROW_SETS = {"conflicts", "twins", "cliques"}
_ROW_BY_ROW = (Lift(), Normalise(), Reflect())


def in_source_rows(given: Mapping[str, Any], reduced: Reduced) -> dict[str, Any]:
    """Renumber the conflict search's sets of rows, if a reduction dropped zero rows."""
    details = dict(given)
    if "conflicts" not in details:
        return details
    rows = len(reduced.target)
    if not all(step.reduction in _ROW_BY_ROW for step in reduced.steps):
        return {key: details[key] for key in details if key not in {*_ROW_SETS, "signed_conflicts"}}
    if rows == len(reduced.source):
        return details
    origin = [reduced.origin(i) for i in range(rows)]
    for key in details.keys() & _ROW_SETS:
        details[key] = [tuple(origin[i] for i in group) for group in details[key]]
    for k, pair in enumerate(signed := details.get("signed_conflicts", [])):
        signed[k] = tuple(tuple(origin[i] for i in group) for group in pair)
    dropped = np.setdiff1d(np.arange(len(reduced.source)), origin)
    details["conflicts"] += [(row,) for row in dropped.tolist()]
    return details

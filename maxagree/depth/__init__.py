"""Exact Tukey depth: the fewest data points in a closed halfspace that holds the query.

The other side of such a halfspace is a densest open hemisphere of the differences x - q, so
a search can answer every query. Shortcuts answer the easy ones sooner: `sweep` in the plane, and
`vertices`, `lattice` and `corners` on small data. They are exact or have error bounds, and leave to
the search any query that they cannot decide.
"""

from maxagree.depth.queries import Depth, DepthBounds, tukey_depth

__all__ = ["Depth", "DepthBounds", "tukey_depth"]

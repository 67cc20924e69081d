"""The cone search with a margin. `docs/margin-cones.md` gives the method and why it is exact.

With u_i the rows at length 1, a direction w is right on row i if ``u_i.w >= mu |w|``. In a cone
with the unit centre p, that implies the linear ``(u_i - mu p).w >= 0``, so the bound of margin 0
applies. The best directions form a closed set, which may be one point. Splitting cannot find
that, so a cone in which it stalls branches on a conflict: rows that cannot share the margin.

- `running` and `search` face the tree driver, and `sweep` searches a range of margins at once.
- `rays` holds the rows, `tree` the arrays of one compiled search, and `subproblem` fills them.
- `depth_first`, `filtering`, `fitting` and `staircase` are the compiled branch and bound.
- `ties` decides in exact arithmetic what floats cannot.
"""

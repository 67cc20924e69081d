"""The densest hemisphere in few dimensions, by splitting boxes of directions.

Directions are covered by the faces of a cube. The search halves boxes on them, drops the rows that
a box decides, and bounds the errors among the rest. `docs/halfspace-search.md` gives the method.

- `running` and `jobs` face the tree driver, for the `search` at margin 0 and that with a `margin`.
- `axes` chooses the cube, and `regions` rounds the rows to integers along its axes.
- `depth_first`, `bound` and `tangent` are the compiled branch and bound, on the arrays of `stack`.
- `slices` runs it, as a `descent`, and takes over where it stalls on `ties`.
"""

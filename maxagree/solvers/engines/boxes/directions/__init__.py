"""The densest hemisphere in few dimensions, by splitting boxes of directions.

Directions are covered by the faces of a cube. The search halves boxes on them, drops the rows that
a box decides, and bounds the errors among the rest. `docs/halfspace-search.md` gives the method.

- `running` and `search` face the tree driver, and `slices` does one time slice of work on a job.
- `axes` chooses the cube, and `regions` rounds the rows to integers along its axes.
- `depth_first`, `bound` and `tangent` are the compiled branch and bound, on the arrays of `stack`.
- `ties` makes a smaller region of a box in which splitting stalls.
"""

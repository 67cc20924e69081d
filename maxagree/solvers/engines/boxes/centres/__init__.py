"""The densest ball in few dimensions, by splitting boxes of centres.

This is spatial branch and bound. `cloud` holds the exact points and the constraints. Of many
points, `grid` and `tiles` first drop those that no better ball needs. `frames` turns the rest into
floats with error bounds, `depth_first` splits, and `bounds` prunes. Where splitting stalls on a
tie, `search` reasons in exact arithmetic, with `smallest_ball`, `cospherical` and `slabs`.
"""

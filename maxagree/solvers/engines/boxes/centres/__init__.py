"""The densest ball in few dimensions, by splitting boxes of centres.

This is spatial branch and bound. `frames` turns the exact points into floats with error bounds,
`depth_first` splits, and `bounds` prunes. Where splitting stalls on a tie, `search` reasons in
exact arithmetic, with `smallest_ball`, `cospherical` and `slabs`. `caps` holds the constraints.
"""

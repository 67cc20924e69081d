"""The cone search under constraints: required rows, caps, linear inequalities and few features.

`docs/constrained-cones.md` gives the method. The search runs over subsets of the features, of
which there is only one without `MaxFeatures`, and within each subset over cones.

- `instance` writes all constraints on rows as caps, and merges rows.
- `basis` and `subspace` prepare one subset exactly, for the ordinary cone search.
- `columns` and `screening` close most subsets in compiled code, without that preparation.
- `search` faces the tree driver, `guessing` finds solutions, and `running` joins them.
"""

"""Weighted MAX-CUT and MAX-2-SAT by branch and cut on odd cycles, for sparse graphs such as grids.

`separation` finds the violated cycles, `relaxation` solves the linear program and proves its bound
in integers, and `search` is the tree.
"""

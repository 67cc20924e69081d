"""Weighted MAX-2-SAT by variable elimination, for formulas and graphs of small width.

`ordering` finds an order, `tables` eliminates in it, and `search` does that in slices. `presolve`
eliminates only what leaves clauses of two literals, and hands the rest to any engine.
"""

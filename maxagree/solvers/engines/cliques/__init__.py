"""Formulas that encode a heaviest independent set or clique, by branch and bound on clique covers.

`graph` recognises such a formula, `branching` bounds and searches, and `ordering` numbers the
vertices for it. `tabu` finds the incumbents, and `search` is the tree.
"""

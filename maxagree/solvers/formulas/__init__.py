"""What all engines for formulas share.

`constrained` sorts the clauses by their constraints, with `two_sat` for the required ones.
`splitting` and `presolve` simplify the rest, which leaves each `part` as a `task` for a race.
A part has its cost as a `quadratic` form, `annealing` for solutions and, under caps, `objectives`.
"""

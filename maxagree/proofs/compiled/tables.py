"""The plain checker's loop over contingency tables, compiled. It uses no floats."""

from maxagree.numerics.kernels import kernel
from maxagree.proofs import tables

passing_pairs = kernel(tables.passing_pairs)

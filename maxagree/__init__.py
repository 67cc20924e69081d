"""Which hyperplane, hemisphere, ball or truth assignment agrees with the most data?

>>> import maxagree as ma
>>> xor = ma.BSH([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1])
>>> result = ma.solve(xor)
>>> result.count, result.status
(3, 'optimal')
"""

import lazy_loader

from maxagree import hooks as _hooks

__version__ = "0.1.0"

# The names in `__init__.pyi` load on first use, so `maxagree --help` needs no numpy.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# `from maxagree import *` leaves the subpackages out, since one of them needs scikit-learn.
__all__ = [
    name
    for name in _names
    if name not in ("chow", "constraints", "instances", "reductions", "sklearn", "textbook")
]

_hooks.HOMES.update(
    formulate="maxagree.formulations.models",
    describe="maxagree.display.wording",
    summary="maxagree.display.summary",
    draw="maxagree.display.plotting",
    sample="maxagree.verification.samples",
    with_ties_restored="maxagree.solvers.ties",
    encode_rows="maxagree.formats.new_rows",
    verify="maxagree.verification",
    search_gadget="maxagree.verification.gadget_search",
    textbook="maxagree",
    solve="maxagree.solvers.solving",
    one_hot="maxagree.formats.new_rows",
    html="maxagree.display.notebook",
)

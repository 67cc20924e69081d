"""Holding BLAS, the library behind numpy's matrix products, to one thread."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

# The limit belongs to the whole process, and solves may overlap in several of its threads. So the
# first to come sets it, and the last to leave gives the program its own setting back.
_lock, _limit, _holders, _modules = threading.Lock(), ExitStack(), 0, 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A search multiplies small matrices often. Between two products the threads of BLAS would
    wait by spinning, and so take the cores from the search's own threads."""
    global _holders, _modules
    with _lock:
        if not _holders or _modules != len(sys.modules):  # An import may have brought another BLAS.
            _modules = len(sys.modules)
            _limit.enter_context(_libraries(_modules).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@lru_cache(maxsize=1)
def _libraries(imported_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is repeated only when an import may have added one."""
    return ThreadpoolController()

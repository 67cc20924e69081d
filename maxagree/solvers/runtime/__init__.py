"""Runs any branch and bound: on one thread, on many, or on a cluster, with checkpoints."""

from maxagree.solvers.runtime.checkpoint import Checkpoint
from maxagree.solvers.runtime.driver import explore
from maxagree.solvers.runtime.search import NOTHING, Explored, Found, Job, SliceResult, TreeSearch

__all__ = [
    "NOTHING",
    "Checkpoint",
    "Explored",
    "Found",
    "Job",
    "SliceResult",
    "TreeSearch",
    "explore",
]

"""The problems, their solutions, and the result of solving one."""

from maxagree.problems.balls import DOB
from maxagree.problems.base import CountingProblem, GeometricProblem, item_weights
from maxagree.problems.boolean import BooleanProblem, Formula, MaxE2Sat
from maxagree.problems.decision import Decision
from maxagree.problems.graphs import MaxCut
from maxagree.problems.halfspaces import BSH, BSHH, BSHem, DHem, HalfspaceProblem, LabelledProblem
from maxagree.problems.meaning import behaves_as
from maxagree.problems.parity import Parity
from maxagree.problems.problem import Problem, Provenance
from maxagree.problems.qubo import QUBO
from maxagree.problems.registry import PROBLEMS, known_class, problem_class, shipped_class
from maxagree.problems.result import Result
from maxagree.problems.solutions import Assignment, Ball, Halfspace, Solution
from maxagree.problems.subsets import Subsets

__all__ = [
    "BSH",
    "BSHH",
    "DOB",
    "PROBLEMS",
    "QUBO",
    "Assignment",
    "BSHem",
    "Ball",
    "BooleanProblem",
    "CountingProblem",
    "DHem",
    "Decision",
    "Formula",
    "GeometricProblem",
    "Halfspace",
    "HalfspaceProblem",
    "LabelledProblem",
    "MaxCut",
    "MaxE2Sat",
    "Parity",
    "Problem",
    "Provenance",
    "Result",
    "Solution",
    "Subsets",
    "behaves_as",
    "item_weights",
    "known_class",
    "problem_class",
    "shipped_class",
]

"""The HTML that a notebook shows for the objects of the layers below."""

from functools import singledispatch
from typing import Any

from maxagree.display.document import Document
from maxagree.display.problems import problem_document
from maxagree.display.reductions import applied_document, reduction_document
from maxagree.display.summary import result_document
from maxagree.problems import Problem, Result
from maxagree.reductions import Reduced, Reduction, Step


def html(subject: Any) -> str:
    return _document(subject).html()


@singledispatch
def _document(subject: Any) -> Document:
    raise TypeError(f"there is no HTML for a {type(subject).__name__}")


_document.register(Problem, problem_document)
_document.register(Result, result_document)
_document.register(Reduction, reduction_document)
_document.register(Reduced | Step, applied_document)

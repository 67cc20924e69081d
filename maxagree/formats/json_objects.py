"""What every JSON file shares: exact parsing, typed keys, and a format with a version."""

import json
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath
from maxagree.formats.source import decode, naming, read_bytes
from maxagree.limits import MAX_DIGITS, MAX_EXPONENT

VERSION = 3
"""Of instances, results and reductions. Each version has only added keys to the one before."""
INSTANCE = "maxagree-instance"
RESULT = "maxagree-result"

Document = dict[str, Any]

_KINDS = {list: "a list", dict: "an object", int: "an integer", str: "text", bool: "true or false"}
_REQUIRED: Any = object()


def read_json(path: FilePath) -> Document:
    """The one JSON object in a file. Its decimals become `Decimal`, so that none is rounded."""
    with naming(path):
        return parse_json(decode(read_bytes(path)))


def parse_json(text: str) -> Document:
    try:
        document = json.loads(text, parse_float=Decimal, object_pairs_hook=_object)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        cause = f"this is not JSON: {error.msg}"
        if error.msg == "Extra data":
            cause = "there is more after the JSON object; keep one object in a file"
        raise InputError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except (ValueError, InvalidOperation):
        raise InputError(
            f"a number is past the limit of {MAX_DIGITS} digits or an exponent of {MAX_EXPONENT}"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    if not isinstance(document, dict):
        raise InputError("the JSON must be an object, in { }")
    return document


def _object(pairs: list[tuple[str, Any]]) -> Document:
    document = dict(pairs)
    if len(document) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InputError(f"the key {quoted(key)} appears twice in one object")
    return document


def member(document: Mapping[str, Any], key: str, kind: type, default: Any = _REQUIRED) -> Any:
    """The value of a key, which must be of this JSON type. Null is the same as absent."""
    value = document.get(key)
    if value is None:
        if default is _REQUIRED:
            raise InputError(f"the key {key!r} is missing")
        return default
    if kind is not object and type(value) is not kind:
        raise InputError(f"{key!r} must be {_KINDS[kind]}, not {quoted(value)}")
    return value


def check_format(document: Mapping[str, Any], expected: str) -> None:
    """Refuse another kind of document, or a version that this release does not know."""
    if document.get("format") != expected:
        raise InputError(f"'format' must be {expected!r}, not {quoted(document.get('format'))}")
    if not 1 <= (version := member(document, "version", int)) <= VERSION:
        raise InputError(
            f"this is version {version} of {expected}; this release reads up to {VERSION}"
        )

"""A model as a type and named fields: what the JSON and .npz formats share."""

import importlib
import inspect
import json
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np

from automata.automaton import Automaton, Names
from automata.errors import FileError, LimitError
from automata.frozen import Frozen
from automata.pta import SparseRows

FORMAT = 1
"""The version of both formats. A file that gives none has version 1."""

_TYPES = {
    "game": ("automata.game", "Game"),
    "dfa": ("automata.psa", "DFA"),
    "psa": ("automata.psa", "PSA"),
    "joint-psa": ("automata.psa", "JointPSA"),
    "pta": ("automata.pta", "PTA"),
    "recent-history": ("automata.history", "RecentHistory"),
    "past-sacrifice": ("automata.history", "PastSacrifice"),
    "profit-limiting": ("automata.history", "ProfitLimiting"),
    "threshold": ("automata.statistical", "Threshold"),
    "linear-statistical": ("automata.statistical", "LinearStatistical"),
    "half-spaces": ("automata.statistical", "HalfSpaces"),
}
_FREE_TEXT = ("name", "note", "comment", "description")
_LABELS = ("inferred", "noiseless")


def document_of(thing: object) -> dict[str, Any]:
    """Return the fields that rebuild ``thing``; those that are None are left out."""
    kinds = [kind for kind, (_, name) in _TYPES.items() if name == type(thing).__name__]
    if not kinds or not isinstance(thing, Frozen):
        raise FileError(f"this format holds a game or an adversary, not {thing!r:.60}")
    fields = thing.arguments()
    if isinstance(fields.get("transitions"), SparseRows):
        fields |= fields.pop("transitions")._asdict()
    labels = {label: True for label in _LABELS if getattr(thing, label, False)}
    present = {field: value for field, value in fields.items() if value is not None}
    return {"format": FORMAT, "type": kinds[0], **labels, **present}


def type_of(document: dict[str, Any]) -> str:
    """Check the version, and return the type in its standard spelling."""
    version = document.get("format", 1)
    if version not in (FORMAT, str(FORMAT)):
        raise FileError(f"format is {version!r:.20}, but this outplay reads format {FORMAT}")
    letters = "".join(filter(str.isalpha, str(document.get("type"))[:99].lower()))
    for kind in _TYPES:
        if kind.replace("-", "") == letters:
            return kind
    raise FileError(f'"type" must be one of {", ".join(_TYPES)}, not {document.get("type")!r:.40}')


def model_of(document: dict[str, Any]) -> Frozen:
    """Build and validate the model that a document describes."""
    kind = type_of(document)
    module, name = _TYPES[kind]
    model_class = getattr(importlib.import_module(module), name)
    skipped = ("format", "type", *_FREE_TEXT, *_LABELS)
    fields = {field: value for field, value in document.items() if field not in skipped}
    if kind == "pta" and "transitions" not in fields and fields.keys() >= set(SparseRows._fields):
        fields["transitions"] = SparseRows(*map(fields.pop, SparseRows._fields))

    parameters = dict(inspect.signature(model_class).parameters)
    names = Names.__annotations__ if parameters.pop("names", None) else {}
    allowed = [*parameters, *names]
    if unknown := [field for field in fields if field not in allowed]:
        raise FileError(f"a {kind} has no field {unknown[0]!r:.40}; it has {', '.join(allowed)}")
    for field, parameter in parameters.items():
        if parameter.default is parameter.empty and field not in fields:
            raise FileError(f'a {kind} needs the field "{field}"')
    model: Frozen = model_class(**fields)
    if isinstance(model, Automaton) and document.get("inferred") is True:
        return model.as_inferred(document.get("noiseless") is True)
    return model


def encode(value: object) -> bytes:
    """Return compact JSON. Fractions become text such as ``"1/3"``."""
    import msgspec

    return msgspec.json.encode(value, enc_hook=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Fraction):
        return int(value) if value.denominator == 1 and abs(value) < 2**53 else str(value)
    return list(value)


def decode(text: str) -> Any:
    """Parse JSON, and refuse a key that is given twice, which would silently lose the first."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        near = text[error.pos : error.pos + 20].split("\n")[0]
        place = f"line {error.lineno}, column {error.colno}, at {repr(near) if near else 'its end'}"
        raise FileError(
            f"{place}: {error.msg} (JSON takes straight double quotes only, no comments, "
            "and no comma before a closing bracket)"
        ) from None
    except RecursionError:
        raise LimitError("the JSON is nested hundreds deep; no model needs more than 6") from None
    except ValueError as error:  # a repeated key, or a number with thousands of digits
        raise FileError(str(error).split(";")[0]) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise FileError(f"the key {key!r:.40} is given twice")
    return fields

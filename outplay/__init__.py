"""Repeated games against bounded adversaries: plan, learn, and see where it turns hard.

The public names are listed once, in ``__init__.pyi``. Each loads when it is first used.
"""

import ast as _ast
import importlib as _importlib

from automata import display as _display

_stub = _ast.parse(__loader__.get_data(__file__ + "i"))
_homes = {
    alias.name: statement.module
    for statement in _stub.body
    if isinstance(statement, _ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_homes)


def __getattr__(name: str) -> object:
    if name not in _homes:
        raise AttributeError(f"module 'outplay' has no attribute {name!r}", name=name)
    globals()[name] = value = getattr(_importlib.import_module(_homes[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__


_display.renderer = lambda thing: _importlib.import_module("outplay.pictures.automaton").svg(thing)

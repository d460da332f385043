"""Lets models and plans show themselves in a notebook, with no import of the code that draws."""

from collections.abc import Callable

renderer: Callable[[object], str] | None = None
"""Returns an SVG picture. ``import outplay`` sets it."""


class Pictured:
    """Something that Jupyter shows as a picture."""

    def _repr_svg_(self) -> str | None:
        return renderer(self) if renderer else None

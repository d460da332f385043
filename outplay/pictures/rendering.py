"""Lay out and paint a DOT text with the Graphviz that pygraphviz carries."""

import contextlib
import html
import importlib.util
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from automata.arguments import one_of
from automata.files.disk import PathLike, replacing
from automata.files.dot_graph import graphviz_messages
from outplay.pictures.formats import FORMATS, picture_format

FONT = "DejaVu Sans,Verdana,sans-serif"

_PNG_DOTS_PER_INCH = 144
_PNG_LARGEST_INCHES = 24


@dataclass(frozen=True)
class Picture:
    """A drawing, which a notebook shows. ``dot`` is its source, for changing by hand."""

    dot: str = field(repr=False)

    def svg(self) -> str:
        """Return the drawing as an ``<svg>`` element with a transparent background."""
        return self.render("svg").decode()

    def save(self, path: PathLike) -> None:
        """Write the drawing as SVG, PNG or PDF, all or nothing."""
        contents = self.render(picture_format(path))
        with replacing(path) as file:
            file.write(contents)

    def render(self, kind: str) -> bytes:
        """Return the contents of an ``"svg"``, ``"png"`` or ``"pdf"`` file."""
        import pygraphviz

        one_of(kind, "kind", FORMATS)
        with graphviz_messages(), _matplotlib_fonts():
            graph = pygraphviz.AGraph().from_string(self.dot)
            if kind == "png":
                size = _PNG_LARGEST_INCHES
                graph.graph_attr.update(dpi=_PNG_DOTS_PER_INCH, size=size, bgcolor="white")
            contents = bytes(graph.draw(format=kind, prog="dot"))
        return contents[contents.index(b"<svg") :] if kind == "svg" else contents

    def _repr_svg_(self) -> str:
        return self.svg()


@contextlib.contextmanager
def _matplotlib_fonts() -> Iterator[None]:
    """Add Matplotlib's fonts to the system's, of which a server or container may have none."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    users_own = os.environ.get("FONTCONFIG_FILE")
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "fonts.conf"
        system = html.escape(users_own or "/etc/fonts/fonts.conf")
        settings.write_text(
            f'<fontconfig><include ignore_missing="yes">{system}</include>'
            f"<dir>{html.escape(str(fonts))}</dir>"
            '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>',
            encoding="utf-8",
        )
        os.environ["FONTCONFIG_FILE"] = str(settings)
        try:
            yield
        finally:
            del os.environ["FONTCONFIG_FILE"]
            if users_own is not None:
                os.environ["FONTCONFIG_FILE"] = users_own

"""The kinds of picture file, and the colours that all pictures share."""

from pathlib import Path

from automata.errors import FileError
from automata.files.disk import PathLike

FORMATS = ("svg", "png", "pdf")

# Lines and text are mid-tones, which can be read on a light page and on a dark one.
GREY = "#768390"
GREEN = "#1f9254"
RED = "#e5484d"
BLUE = "#3d7fd9"


def picture_format(path: PathLike) -> str:
    """Return the format that a file's extension names."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        raise FileError(f"{path}: a picture's extension must be one of .{' .'.join(FORMATS)}")
    return extension

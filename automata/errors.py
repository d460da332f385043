"""The errors that bad input raises."""


class OutplayError(ValueError):
    """Bad input of any kind. The message names the place and the cause."""


class ModelError(OutplayError):
    """A game, adversary or protocol is malformed, or two of them do not fit each other."""


class ArgumentError(OutplayError):
    """An argument is of the wrong kind or out of range."""


class FileError(OutplayError):
    """A file cannot be read, understood or written."""


class LimitError(OutplayError):
    """The job is larger than a stated limit."""

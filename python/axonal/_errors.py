"""Exceptions and warnings."""


class AxonalError(Exception):
    """The engine could not finish: memory, a file that it writes, or a back end."""


class InputError(AxonalError, ValueError):
    """A bad config, file or argument, or a job past a limit."""


class AxonalWarning(UserWarning):
    """Worth knowing, though the result is sound."""


class DivergenceWarning(AxonalWarning):
    """Some runs failed. Result.status says which; the others are complete."""

"""What a loader raises and warns of. The messages and the codes are the command line's."""


class _Problem(Exception):
    """`code` is a stable name for its kind, as in `headrace check --json`."""

    def __init__(self, message: str = "", code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Error(_Problem, RuntimeError):
    """The base of the other errors, and what a loader raises when it is closed or its process has forked."""


class PipelineError(Error, ValueError):
    """The pipeline file, a setting or a saved state is invalid."""


class DataError(Error):
    """The pipeline is sound, but its data or the run failed."""


class PipelineWarning(_Problem, UserWarning):
    """It runs, though probably not as intended."""

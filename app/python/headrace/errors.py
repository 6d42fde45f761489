"""What a loader raises and warns of. The messages are the command line's."""


class Error(RuntimeError):
    """The base of the others, and what a loader raises when it is closed or its process has forked."""


class PipelineError(Error, ValueError):
    """The pipeline file, a setting or a saved state is invalid."""


class DataError(Error):
    """The pipeline is sound, but its data or the run failed."""


class PipelineWarning(UserWarning):
    """It runs, though probably not as intended."""

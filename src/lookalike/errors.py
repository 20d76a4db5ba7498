"""Errors that a user can act on. The command line prints each as one line, without a traceback."""


class LookalikeError(Exception):
    """The job failed for a reason that the message names."""


class UsageError(LookalikeError, ValueError):
    """An option or argument is wrong."""


class InputError(LookalikeError, ValueError):
    """A file or array cannot be used: missing, malformed, ambiguous or past a limit."""


class AccessError(InputError):
    """The system could not read a file just now; another try may."""


class StoreError(LookalikeError):
    """The stored index cannot be read or written."""


class ClusterError(LookalikeError):
    """The cluster cannot run the job."""


class ModelError(LookalikeError):
    """A pretrained model cannot be fetched or run."""

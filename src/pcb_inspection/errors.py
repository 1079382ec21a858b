"""Errors that are the input's fault, with a message written for the user."""

from .result import Reason


class InputError(ValueError):
    """A file, setting, recipe or model that cannot be used. The message names it and the cause."""


class CaptureError(InputError):
    """A capture that proves nothing about its board. Inspection turns it into an `error` result."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

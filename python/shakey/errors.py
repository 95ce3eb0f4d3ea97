"""What calls raise."""

from collections.abc import Sequence

from _shakey import native
from shakey.records import Diagnostic
from shakey.results import Result


class Error(Exception):
    """A call gave no answer. The message is what the command would print."""

    status: str = "error"
    """As in the command's JSON, such as `"unsupported"` or `"time-limit"`."""
    diagnostics: Sequence[Diagnostic] = ()


class InputError(Error):
    """A file, step, fact or goal is missing or wrong."""


class UnsupportedError(Error):
    """The input is valid, but shakey or the chosen method cannot handle it."""


class LimitError(Error):
    """The limit on time or memory was reached."""


class OptionsError(Error, ValueError):
    """An option has a wrong value, or contradicts another."""


class InternalError(Error):
    """A bug in shakey."""


_CLASSES = {
    "error": InputError,
    "unsupported": UnsupportedError,
    "usage-error": OptionsError,
    "internal-error": InternalError,
}


def _from(answer: native.Answer) -> Error:
    """The native module makes its exceptions with this."""
    result = Result._of(answer)
    error = _CLASSES.get(result.status, LimitError)(str(result))
    error.status, error.diagnostics = result.status, result.diagnostics
    return error

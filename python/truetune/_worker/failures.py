"""Turns exceptions into the statuses and reasons of the plugin ABI."""

import os
import traceback

from truetune._errors import Error

WRONG, INVALID, OUT_OF_MEMORY, CRASHED, BAD_INPUT = 1, 2, 3, 4, 5

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__))) + os.sep
_MOST_FRAMES = 8
_MOST_MESSAGE = 900
# Triton's ways to say that a configuration cannot be built or does not fit.
_REFUSALS = {"OutOfResources", "CompilationError", "PTXASError"}


class Wrong(Exception):
    """What a function returned or did is no right answer."""


def status_of(error: BaseException) -> int:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if isinstance(error, Wrong):
        return WRONG
    if isinstance(error, Error):
        return BAD_INPUT
    if kinds & {"MemoryError", "OutOfMemoryError"}:
        return OUT_OF_MEMORY
    return INVALID if kinds & _REFUSALS else CRASHED


def reason_of(error: BaseException) -> str:
    """The exception, and then its traceback. That has no folders, since a run file is made to be shared."""
    if isinstance(error, (Wrong, Error)):
        return str(error)
    message = str(error).strip()
    if len(message) > _MOST_MESSAGE:
        message = f"{message[: _MOST_MESSAGE // 2]} ... {message[-_MOST_MESSAGE // 2 :]}"
    reason = f"{type(error).__name__}: {message}" if message else type(error).__name__
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_PACKAGE, "<frozen"))
    ]
    if not frames or status_of(error) == INVALID:
        return reason
    if len(frames) > _MOST_FRAMES:
        frames = frames[: _MOST_FRAMES // 2] + frames[-_MOST_FRAMES // 2 :]
    places = [f"{os.path.basename(one.filename)}:{one.lineno} in {one.name}: {(one.line or '')[:80]}" for one in frames]
    return f"{reason} (Traceback: {' > '.join(places)})"

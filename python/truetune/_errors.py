"""What the package raises and warns of."""


class Error(Exception):
    """A call cannot be tuned. The message names the cause."""


class TuningWarning(UserWarning):
    """A result deserves a look, such as one that rests on a reference that most configurations dispute."""


# Ends the message for a call that leaves nothing to check.
NO_OUTPUTS = "it returns no array or number and writes none of its arguments"

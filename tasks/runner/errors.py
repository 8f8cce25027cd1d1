"""How a provider, or the runner as a whole, gives up."""


class Failure(Exception):
    """This resource cannot be brought to its state. The message is for the user."""


class InvalidCatalog(Failure):
    """A mistake that only the target could find. Nothing has been changed."""

    kind = "invalid-catalog"


class Unusable(Exception):
    """Something that the provider needs is not there yet; the message names it.

    The resource is put aside and tried again when nothing else is ready. In a preview it is
    reported as deferred. Raise it only while reading.
    """


class Undone(Unusable):
    """A change was made and then taken back, so its resource can still be put aside."""


class Stopped(BaseException):
    """The controller has gone or a signal has come: clean up and leave."""


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        named = isinstance(error.filename, str)
        return f"{error.filename}: {error.strerror}" if named else error.strerror
    return str(error)

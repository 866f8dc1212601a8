"""The one exception tree. A message names the bad value and the fix, and is shown to the user as it is."""


class GeoqaError(Exception):
    """Anything that geoqa refuses or cannot do, as opposed to a bug."""


class InvalidInputError(GeoqaError):
    """A question, file, name or setting that cannot be used."""


class TooLargeError(InvalidInputError):
    """Input past a limit in `geoqa.core.limits`."""


class NotFoundError(GeoqaError):
    """No source, dictionary or fact by that name."""


class StoreUnavailableError(GeoqaError):
    """The database does not answer, or the data folder cannot be written."""

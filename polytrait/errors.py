"""The errors that bad input raises. Each message is one line that names the file and the cause."""


class PolytraitError(Exception):
    """Input that Polytrait cannot work with."""

    is_passing = False  # whether the same call may well work later


class SampleError(PolytraitError):
    """One sample is unusable. The rest of an attempt or an enrolment can go on without it."""


class LimitError(SampleError):
    """A sample is past a stated limit."""


class EnrolmentError(PolytraitError):
    """Samples were refused, and the gallery is as it was."""


class GalleryError(PolytraitError):
    """A gallery cannot be read or written."""


class NotEnrolledError(PolytraitError):
    """The gallery holds nobody of that name."""


class ClusterError(PolytraitError):
    """A Dask cluster cannot be reached, or did not finish."""

    is_passing = True

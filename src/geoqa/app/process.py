"""What every process of geoqa sets before it imports anything large."""

import gc
import os

_YOUNG_OBJECTS = 50_000  # start-up makes many objects and little garbage, so collecting more often only slows it


def prepare(*, answering: bool = False) -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    if answering:  # a question's arrays are too small to share out, and NumPy's idle threads spin
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

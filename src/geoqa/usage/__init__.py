"""What was asked: counts, flags and the labelling queue."""

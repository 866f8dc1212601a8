"""The choices that the routes and the commands share. Nothing heavy is imported, so `--help` stays instant."""

from typing import Literal

View = Literal["hot", "unanswered", "flagged", "unsure"]
Strategy = Literal["mixed", "margin", "least_confidence", "entropy", "band", "diversity"]

LISTED, MOST_LISTED = 50, 1_000
QUEUED, MOST_QUEUED = 20, 500

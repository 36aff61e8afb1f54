"""The concept interaction graph: a second opinion on whether two articles report one event."""

MODEL = "cig"

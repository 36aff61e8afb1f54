"""Names of people, places and organisations, and expressions of time."""

MODEL = "entities/en"

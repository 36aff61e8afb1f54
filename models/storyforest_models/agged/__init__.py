"""AGGED, the trigger tagger that learns its own graph over a passage. It is the default for English."""

"""The fast profile's models: a lexicon in place of the encoder and its heads, and classifiers to suit it."""

FOLDER = "fast"
LEXICON = f"{FOLDER}/lexicon"

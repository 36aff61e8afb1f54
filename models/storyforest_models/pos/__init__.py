"""English parts of speech, which AGGED reads and from which arguments are proposed."""

MODEL = "pos/en"
# Universal Dependencies' tags. The first also stands for spaces and for anything unknown.
TAGS = (
    *("X", "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN"),
    *("NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB"),
)

"""Languages: which one a text is in, and how each is cut into words.

All that is particular to a language is its entry in `languages.py`. English and Chinese, which the models
were trained on, are read by `analysis/terms.py`.

To add a language, add its entry to `LANGUAGES` in `languages.py`. If it needs a new stemmer or segmenter,
that goes in `stemmers.py` or `segmenters.py`.
"""

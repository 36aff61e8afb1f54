"""A centre for each language that the training news lacks, from the same few leads written in all of them.

The leads are invented and model-written: leads/LANG.txt has one a line, as "headline | text", in one order.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest_models.background import OTHER_LANGUAGE, Background

LEADS = Path(__file__).with_name("leads")

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str], Sequence[str]], NDArray[np.float16]]  # From texts and their languages.


def read_leads() -> dict[str, list[str]]:
    return {
        path.stem: [line.replace(" | ", "\n") for line in path.read_text("utf-8").splitlines()]
        for path in sorted(LEADS.glob("*.txt"))
    }


def with_language_centres(background: Background, encode: Encode) -> Background:
    """The background with a centre for every language that has leads.

    A language that was counted keeps its centre. One without leads gets the mean of those with.
    """
    vectors = {
        lang: encode(leads, [lang] * len(leads)).astype(np.float32) for lang, leads in read_leads().items()
    }
    arrays = dict(background.arrays)
    english_centre = arrays.get("en.centre", vectors["en"].mean(0))
    centres = {lang: _centre(own, vectors["en"], english_centre) for lang, own in vectors.items()}
    arrays |= {f"{lang}.centre": centre for lang, centre in centres.items() if f"{lang}.terms" not in arrays}
    arrays[f"{OTHER_LANGUAGE}.centre"] = np.mean(list(centres.values()), 0)
    return Background(arrays, background.encoder)


def _centre(own: Vectors, english: Vectors, english_centre: Vectors) -> Vectors:
    """The mean of a language's leads, without what is due to their subjects and to their small number."""
    # 1. The English leads show how far these subjects lie from the centre of news. That carries over as far
    #    as a lead's vector follows its English twin's: almost wholly with an encoder, hardly with a lexicon.
    spread, english_spread = own - own.mean(0), english - english.mean(0)
    slope = (spread * english_spread).sum() / (english_spread**2).sum()
    estimates = own - slope * (english - english_centre)
    # 2. Shrink the mean by the share of its length that is chance (James and Stein, 1961).
    mean, chance = estimates.mean(0), estimates.var(0, ddof=1).sum() / len(own)
    return np.asarray(mean * max(1 - chance / (mean @ mean), 0), np.float32)

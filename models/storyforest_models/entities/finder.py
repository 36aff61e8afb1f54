"""The entities of passages, in either language."""

import re
from pathlib import Path

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities import MODEL
from storyforest_models.entities.chinese import find_names
from storyforest_models.entities.times import find_times
from storyforest_models.spans import PLACE, TIME, Span, merge_spans
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.labeller import Labeller

# The English head also learns DocRED's numbers, so that it takes them for nothing else.
NUMBER = "number"

_YEAR = re.compile(r"\b[12]\d{3}")
_DATELINE = re.compile(
    r"\n(?!UPDATE|BREAKING|EXCLUSIVE|OPINION|WATCH|VIDEO)([A-Z][A-Z. ]{2,24}[A-Z])"
    r"(?:, [A-Z][\w. ]{1,16}?)? ?(?:\([\w. ]+\)|[—–]|--|- )"
)


class EntityFinder:
    """Finds names and times. English names come from a head, and Chinese ones from rjieba's tags."""

    def __init__(self, lang: str, folder: Path | None, encoder: TransformerEncoder) -> None:
        self._lang = lang
        self._labeller = None
        self.paths = []
        if lang == "en":
            self._labeller, path = Labeller.load(MODEL, folder, encoder)
            self.paths.append(path)

    def find(self, batch: Batch) -> list[list[Span]]:
        texts = [passage.text for passage in batch.passages]
        if self._labeller is None:
            names = [find_names(passage.segments) for passage in batch.passages]
        else:
            names = list(map(_correct_for_news, texts, self._labeller.find(batch)))
        return [
            merge_spans(find_times(text, self._lang), some) for text, some in zip(texts, names, strict=True)
        ]


def _correct_for_news(text: str, spans: list[Span]) -> list[Span]:
    """The head takes a dateline's capitals for an acronym, and ages and durations for times."""
    return [Span(*match.span(1), PLACE) for match in _DATELINE.finditer(text)] + [
        span
        for span in spans
        if span.type != NUMBER
        and text[span.start].isalnum()
        and (span.type != TIME or _YEAR.search(text, span.start, span.end))
    ]

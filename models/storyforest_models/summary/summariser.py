"""Summarising the events of many stories at once, a level of their trees at a time."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from torch.nn.functional import normalize

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.summary import MAX_ANCESTORS, MAX_SENTENCES, Event, Quote
from storyforest_models.summary.candidates import Sentence, offers_of
from storyforest_models.summary.draft import Draft
from storyforest_models.wmd.matcher import Matcher
from storyforest_models.wmd.vectors import Vocabulary


class Summariser:
    def __init__(self, folder: Path | None, encoder: TransformerEncoder) -> None:
        self._matcher = Matcher(folder, encoder)
        self.path = self._matcher.path

    def summarise(self, events: Sequence[Event]) -> dict[str, list[Quote]]:
        """A summary for each event that has reports. It is empty only if they hold no word.

        Parents come before their children. A parent that is not among the events counts as having no summary.
        """
        ancestors, levels = _lineage(events)
        offers = {event.id: offers_of(event) for event in events if event.reports}
        said = {event.id: list(map(Sentence, event.summary)) for event in events if not event.reports}
        sentences = [each for some in said.values() for each in some] + [
            each for some in offers.values() for offer in some for each in (offer.headline, *offer.sentences)
        ]
        if not sentences:
            return {event: [] for event in offers}
        vocabulary = self._matcher.vocabulary(each.words for each in sentences)
        vectors = normalize(vocabulary.sums(each.words for each in sentences)).cpu().numpy()
        roots = dict(zip(sentences, vectors, strict=True))
        summaries = {}
        for level in levels:
            drafts = {
                event: Draft(offers[event], [each for above in ancestors[event] for each in said[above]], roots)
                for event in level
            }
            for _ in range(MAX_SENTENCES):
                self._choose_next(list(drafts.values()), vocabulary)
            for event, draft in drafts.items():
                summaries[event] = [candidate.quote for candidate in draft.chosen]
                said[event] = list(draft.chosen)
        return {event: summaries[event] for event in offers}

    def _choose_next(self, drafts: Sequence[Draft], vocabulary: Vocabulary) -> None:
        doubts = [doubt for draft in drafts for doubt in draft.doubts()]
        pairs = [(option.candidate.tree, tree) for option, tree in doubts]
        for (option, _), match in zip(doubts, self._matcher.match(pairs, vocabulary), strict=True):
            Draft.settle(option, match)
        for draft in drafts:
            draft.choose()


def _lineage(events: Sequence[Event]) -> tuple[dict[str, list[str]], list[list[str]]]:
    """Each event's nearest ancestors; and the events to summarise, in levels that wait only for earlier ones."""
    known = {event.id for event in events}
    ancestors: dict[str, list[str]] = {}
    waits: dict[str | None, int] = {}
    levels = defaultdict(list)
    for event in events:
        if event.id in ancestors or (event.parent in known and event.parent not in ancestors):
            raise ValueError(f"The event {event.id} is given twice, or before its parent.")
        above = [event.parent, *ancestors[event.parent]] if event.parent in ancestors else []
        ancestors[event.id] = above[:MAX_ANCESTORS]
        waits[event.id] = waits.get(event.parent, 0) + bool(event.reports)
        if event.reports:
            levels[waits[event.id]].append(event.id)
    return ancestors, [levels[level] for level in sorted(levels)]

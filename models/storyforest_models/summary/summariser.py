"""Summarising the events of many stories at once."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

from torch.nn.functional import normalize

from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.summary import MAX_ANCESTORS, Event, Quote
from storyforest_models.summary.candidates import Candidate, Offer, Sentence, offers_of
from storyforest_models.summary.repetition import Asking
from storyforest_models.summary.selection import choose
from storyforest_models.wmd.matcher import Match, Matcher, Pair
from storyforest_models.wmd.vectors import Vocabulary


class Summariser:
    def __init__(self, folder: Path | None, encoder: TransformerEncoder) -> None:
        self._matcher = Matcher(folder, encoder)
        self.path = self._matcher.path

    def summarise(self, events: Sequence[Event]) -> dict[str, list[Quote]]:
        """A summary for each event that has reports. It is empty only if they hold no word.

        Parents come before their children. An event whose parent is not given has no ancestors.
        """
        ancestors = _ancestors(events)
        offers = {event.id: offers_of(event) for event in events if event.reports}
        kept = {event.id: list(map(Sentence, event.summary)) for event in events if not event.reports}
        sentences = [each for some in kept.values() for each in some] + [
            each for some in offers.values() for offer in some for each in (offer.headline, *offer.sentences)
        ]
        if not sentences:
            return {event: [] for event in offers}
        vocabulary = self._matcher.vocabulary(each.words for each in sentences)
        roots = normalize(vocabulary.sums(each.words for each in sentences)).cpu().numpy()
        for sentence, root in zip(sentences, roots, strict=True):
            sentence.root = root
        chosen = self._choose(offers, kept, ancestors, vocabulary)
        return {event: [candidate.quote for candidate in chosen[event]] for event in offers}

    def _choose(
        self,
        offers: Mapping[str, list[Offer]],
        kept: Mapping[str, list[Sentence]],
        ancestors: Mapping[str, list[str]],
        vocabulary: Vocabulary,
    ) -> dict[str, list[Candidate]]:
        """Every event goes as far as it can. Then the pairs that they wait for are matched as one batch."""
        chosen: dict[str, list[Candidate]] = {}
        followers: defaultdict[str | None, list[str]] = defaultdict(list)
        for event in offers:
            followers[next((above for above in ancestors[event] if above in offers), None)].append(event)

        def start(event: str) -> tuple[str, Asking[list[Candidate]], list[Match] | None]:
            inherited: list[Sentence] = []
            for above in ancestors[event]:
                inherited.extend(kept[above] if above in kept else chosen[above])
            return event, choose(offers[event], inherited), None

        ready = deque(map(start, followers[None]))
        while ready:
            paused: list[tuple[str, Asking[list[Candidate]], list[Pair]]] = []
            while ready:
                event, work, answer = ready.popleft()
                try:
                    paused.append((event, work, next(work) if answer is None else work.send(answer)))
                except StopIteration as finished:
                    chosen[event] = finished.value
                    ready.extend(map(start, followers[event]))
            matches = iter(
                self._matcher.match([pair for _, _, pairs in paused for pair in pairs], vocabulary)
            )
            ready.extend((event, work, list(islice(matches, len(pairs)))) for event, work, pairs in paused)
        return chosen


def _ancestors(events: Sequence[Event]) -> dict[str, list[str]]:
    """The nearest first."""
    known = {event.id for event in events}
    ancestors: dict[str, list[str]] = {}
    for event in events:
        if event.id in ancestors or (event.parent in known and event.parent not in ancestors):
            raise ValueError(f"The event {event.id} is given twice, or before its parent.")
        above = [event.parent, *ancestors[event.parent]] if event.parent in ancestors else []
        ancestors[event.id] = above[:MAX_ANCESTORS]
    return ancestors

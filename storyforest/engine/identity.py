"""Which stored article an arriving one is a version of, and the id that it gets if it is of none."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from storyforest.domain.article import Article, ReceivedArticle, page_id
from storyforest.domain.fingerprint import Fingerprint
from storyforest.domain.records import StoredArticle
from storyforest.engine.fingerprints import (
    are_versions,
    fingerprint_of,
    fingerprint_of_stored,
    has_doubtful_id,
    likeness,
)
from storyforest.store.indexes import id_in
from storyforest.store.namesakes import ANY_CLUE, NAMESAKES, prefix_of
from storyforest.store.tables import Tables

_LONGEST_STEM = 1989  # With its mark, a longer id keeps within the limit of 2,000 characters.


@dataclass(eq=False)
class Identity:
    """One article: its id, what is stored under that, and the rows of a batch that are versions of it."""

    id: str
    stored: StoredArticle | None
    rows: list[int] = field(default_factory=list)
    arriving: list[Fingerprint] = field(default_factory=list)  # Of those rows, if they had to be compared.

    @cached_property
    def stored_fingerprint(self) -> Fingerprint | None:
        return fingerprint_of_stored(self.stored) if self.stored else None

    @property
    def fingerprints(self) -> list[Fingerprint]:
        return [each for each in (self.stored_fingerprint, *self.arriving[-1:]) if each]

    def has_had(self, fingerprint: Fingerprint) -> bool:
        """Whether this very content has come before."""
        earlier = self.stored.earlier if self.stored else []
        return fingerprint.content in (*earlier, *(each.content for each in self.fingerprints))

    def shared_clues(self, fingerprint: Fingerprint) -> int:
        return len(set(fingerprint.clues) & {clue for each in self.fingerprints for clue in each.clues})

    def closeness(self, fingerprint: Fingerprint) -> tuple[int, float]:
        """How well an arriving article matches this one, as a key to sort candidates by."""
        likenesses = (likeness(fingerprint, each) for each in self.fingerprints)
        return self.shared_clues(fingerprint), max(likenesses, default=0)


def identify(
    tables: Tables, batch: Sequence[ReceivedArticle], skipped: Container[int] = ()
) -> list[Identity]:
    """Group the rows of a batch by the article that each is a version of.

    If two different articles have one id, the first received keeps it, and the other gets a longer one.
    """
    rows_by_id: defaultdict[str, list[int]] = defaultdict(list)
    for row in sorted(range(len(batch)), key=lambda row: batch[row].received_at):
        if row not in skipped:
            rows_by_id[batch[row].id].append(row)
    ids = list(rows_by_id)
    identities = {id: Identity(id, it) for id, it in zip(ids, tables.articles.stored(ids), strict=True)}
    namesakes = tables.store.seek(NAMESAKES, [prefix_of(id, ANY_CLUE) for id in ids])
    for (id, rows), namesake in zip(rows_by_id.items(), namesakes, strict=True):
        first = identities[id]
        if len(rows) == 1 and not first.stored and not namesake:  # By far the commonest case.
            first.rows += rows
            continue
        family = _Family(tables, identities, first)
        for row in rows:
            family.identity_of(batch[row]).rows.append(row)
    return [identity for identity in identities.values() if identity.rows]


def renamed(received: ReceivedArticle, id: str) -> ReceivedArticle:
    if id == received.id:
        return received
    return ReceivedArticle(
        article=received.article.model_copy(update={"id": id}), received_at=received.received_at
    )


class _Family:
    """The articles that have come with one id."""

    def __init__(self, tables: Tables, identities: dict[str, Identity], first: Identity) -> None:
        self._tables = tables
        self._identities = identities  # Of the whole batch, by id.
        self._first = first  # It is stored under the id itself.
        self._arriving: dict[str, Identity] = {}  # By clue, the latest of this batch.

    def identity_of(self, received: ReceivedArticle) -> Identity:
        first, article = self._first, received.article
        if first.stored and not article.withdrawn and first.stored.received.digest == received.digest:
            return first
        fingerprint = fingerprint_of(article)
        candidates = self._candidates(article, fingerprint)
        if article.withdrawn:
            return self._withdrawn_by(article, fingerprint, candidates)
        identity = self._version_among(article, fingerprint, candidates) or self._vacant(article, fingerprint)
        identity.arriving.append(fingerprint)
        self._arriving.update(dict.fromkeys((ANY_CLUE, *fingerprint.clues), identity))
        return identity

    def _candidates(self, article: Article, fingerprint: Fingerprint) -> list[Identity]:
        """Those that have the most in common with it come first."""
        clues = [*fingerprint.clues, ANY_CLUE]
        rows = self._tables.store.seek(NAMESAKES, [prefix_of(article.id, clue) for clue in clues])
        found = [
            self._first,
            *self._load([_longer_id(article), *(id_in(row) for row in rows if row)]),
            *(self._arriving[clue] for clue in clues if clue in self._arriving),
        ]
        taken = [identity for identity in dict.fromkeys(found) if identity.stored or identity.rows]
        return sorted(taken, key=lambda identity: identity.closeness(fingerprint), reverse=True)

    def _version_among(
        self, article: Article, fingerprint: Fingerprint, candidates: list[Identity]
    ) -> Identity | None:
        is_doubtful = has_doubtful_id(article)
        for identity in candidates:
            if identity.has_had(fingerprint):
                return identity
        for identity in candidates:
            if any(are_versions(fingerprint, known, is_doubtful) for known in identity.fingerprints):
                return identity
        # A withdrawal that came before its article says nothing of it. It cannot have meant later news.
        for identity in (identity for identity in candidates if not identity.fingerprints):
            withdrawn_at = identity.stored.received.revised_at if identity.stored else None
            is_later = withdrawn_at and article.published_at and article.published_at > withdrawn_at
            if not (is_doubtful and is_later):
                return identity
        return None

    def _withdrawn_by(
        self, withdrawal: Article, fingerprint: Fingerprint, candidates: list[Identity]
    ) -> Identity:
        """The article that it describes best. If it describes none, the one that has exactly its id."""
        if candidates and candidates[0].shared_clues(fingerprint):
            return candidates[0]
        pages = {known.page for known in self._first.fingerprints if known.page}
        if has_doubtful_id(withdrawal) and fingerprint.page and pages:  # It is of a page that is not here.
            return self._load([_longer_id(withdrawal)])[0]
        return self._first

    def _vacant(self, article: Article, fingerprint: Fingerprint) -> Identity:
        id = article.id
        while (identity := self._load([id])[0]).stored or identity.rows:
            # Two articles may have one title and one date, as well as one id.
            id = _longer_id(article, "" if id == article.id else f" {id} {fingerprint.content}")
        return identity

    def _load(self, ids: list[str]) -> list[Identity]:
        if unread := [id for id in dict.fromkeys(ids) if id not in self._identities]:
            for id, stored in zip(unread, self._tables.articles.stored(unread), strict=True):
                self._identities[id] = Identity(id, stored)
        return [self._identities[id] for id in ids]


def _longer_id(article: Article, more: str = "") -> str:
    """The same whenever the article comes again. Stores of format 1 have these ids, and no index of them."""
    time = article.published_at and article.published_at.timestamp()
    mark = page_id(f"news/{article.title or article.text} {time}{more}")
    return f"{article.id[:_LONGEST_STEM]}~{mark[:10]}"

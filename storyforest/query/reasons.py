"""Why an article is in its event, and what else it was compared with."""

from storyforest.domain.membership import Member
from storyforest.linking.linker import SAME_EVENT
from storyforest.query import views
from storyforest.store.ledger import Ledger
from storyforest.store.records import Entry, Event

SHARED_KEYWORDS = 4  # In a sentence.


def matches_of(
    ledger: Ledger, keywords: dict[str, str], links: dict[str, float], own: Member | None = None
) -> list[views.Match]:
    """For each linked event that still exists, the likeliest first, its article that shares most keywords."""
    matches: dict[str, views.Match] = {}
    for id, score in links.items():
        event = ledger.events.get(ledger.resolve(id))
        others = [it.id for it in event.sampled_originals if not own or it.id != own.id] if event else []
        if event and others and event.id not in matches:
            nearest = max(ledger.entries.many(others), key=lambda it: len(keywords.keys() & it.keywords))
            matches[event.id] = views.Match(
                article=nearest.member.id,
                title=nearest.title,
                event=event.id,
                score=score,
                shared_keywords=[label for term, label in keywords.items() if term in nearest.keywords],
            )
    return list(matches.values())


def reason_of(ledger: Ledger, entry: Entry, event: Event, matches: list[views.Match]) -> views.ArticleReason:
    member = entry.member
    accepted = matches[0] if matches and matches[0].score >= SAME_EVENT else None
    others = ledger.entries.many(it.id for it in event.sampled_originals if it.id != member.id)
    holders = {term: sum(term in other.keywords for other in others) for term in entry.keywords}
    commonest = sorted(filter(holders.get, holders), key=lambda term: -holders[term])
    shared = _distinct([entry.keywords[term] for term in commonest])[:SHARED_KEYWORDS]
    evidence = f" They share {', '.join(shared)}." if shared else ""

    if member.duplicate_of:
        sentence = f"It reprints “{ledger.entries[member.duplicate_of].title}”, and goes wherever that goes."
        return views.ArticleReason(action="reprint", sentence=sentence)
    if accepted and accepted.event == event.id:
        likely = f"{min(accepted.score, 0.99):.0%} likely"
        sentence = f"It reports the same happening as the articles that were here before it ({likely})."
        return views.ArticleReason(
            action="join", sentence=sentence + evidence, score=accepted.score, shared_keywords=shared
        )
    if not accepted and all(member.number <= other.number for other in event.sample):
        return views.ArticleReason(
            action="start", sentence="No earlier article reported this happening, so it started the event."
        )
    if event.edited:
        return views.ArticleReason(action="edit", sentence="It is here since an editor corrected this event.")
    sentence = "It was first placed elsewhere, and came here when more reports had been compared."
    return views.ArticleReason(action="regroup", sentence=sentence + evidence, shared_keywords=shared)


def _distinct(labels: list[str]) -> list[str]:
    """Without a word that a longer name holds."""
    return [
        label for label in labels if not any(label in other.split() for other in labels if other != label)
    ]

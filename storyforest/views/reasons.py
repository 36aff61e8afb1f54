"""Why an article is in its event, and what else it was compared with."""

from storyforest.domain.membership import Member
from storyforest.domain.records import Event, IndexedArticle
from storyforest.linking.linker import SAME_EVENT
from storyforest.store.tables import Tables
from storyforest.views import schemas

SHARED_KEYWORDS = 4  # In a sentence.


def matches_of(
    tables: Tables, keywords: dict[str, str], links: dict[str, float], own: Member | None = None
) -> list[schemas.Match]:
    """For each linked event that still exists, the likeliest first, its article that shares most keywords."""
    matches: dict[str, schemas.Match] = {}
    for id, score in links.items():
        event = tables.events.get(tables.resolve(id))
        others = [it.id for it in event.sampled_originals if not own or it.id != own.id] if event else []
        if event and others and event.id not in matches:
            nearest = max(
                tables.indexed_articles.many(others), key=lambda it: len(keywords.keys() & it.keywords)
            )
            matches[event.id] = schemas.Match(
                article=nearest.member.id,
                title=nearest.title,
                event=event.id,
                score=score,
                shared_keywords=[label for term, label in keywords.items() if term in nearest.keywords],
            )
    return list(matches.values())


def reason_of(
    tables: Tables, indexed: IndexedArticle, event: Event, matches: list[schemas.Match]
) -> schemas.ArticleReason:
    """Why an article is in its event, with a sentence for readers."""
    member = indexed.member
    accepted = matches[0] if matches and matches[0].score >= SAME_EVENT else None
    others = tables.indexed_articles.many(it.id for it in event.sampled_originals if it.id != member.id)
    holders = {term: sum(term in other.keywords for other in others) for term in indexed.keywords}
    commonest = sorted(filter(holders.get, holders), key=lambda term: -holders[term])
    shared = _distinct([indexed.keywords[term] for term in commonest])[:SHARED_KEYWORDS]
    evidence = f" They share {', '.join(shared)}." if shared else ""

    if member.duplicate_of:
        title = tables.indexed_articles[member.duplicate_of].title
        sentence = f"It reprints “{title}”, and goes wherever that goes."
        return schemas.ArticleReason(action="reprint", sentence=sentence)
    if accepted and accepted.event == event.id:
        likely = f"{min(accepted.score, 0.99):.0%} likely"
        sentence = f"It reports the same happening as the articles that were here before it ({likely})."
        return schemas.ArticleReason(
            action="join", sentence=sentence + evidence, score=accepted.score, shared_keywords=shared
        )
    if not accepted and all(member.number <= other.number for other in event.sample):
        return schemas.ArticleReason(
            action="start", sentence="No earlier article reported this happening, so it started the event."
        )
    if tables.is_held(event.id):
        return schemas.ArticleReason(
            action="edit", sentence="It is here since an editor corrected this event."
        )
    sentence = "It was first placed elsewhere, and came here when more reports had been compared."
    return schemas.ArticleReason(action="regroup", sentence=sentence + evidence, shared_keywords=shared)


def _distinct(labels: list[str]) -> list[str]:
    """Without a word that a longer name holds."""
    return [
        label for label in labels if not any(label in other.split() for other in labels if other != label)
    ]

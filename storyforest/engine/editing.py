"""Making editors' corrections. What they touch gets a constraint, and clustering then leaves it so."""

from msgspec.structs import replace

from storyforest import corrections as edits
from storyforest.domain.membership import Constraint, Member, originals_among
from storyforest.engine.steps import Placer
from storyforest.engine.versions import tombstone
from storyforest.errors import BadCorrection, NotFound
from storyforest.events import reprints
from storyforest.store.base import Store
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Story


def vet(store: Store, correction: edits.Correction) -> None:
    """Raise what `Engine.correct` would, were the forest to stay as it is."""
    _vet(Ledger(store), correction)


def make(placer: Placer, correction: edits.Correction) -> tuple[str, str | None]:
    """Returns the story and the event where the result is to be seen."""
    ledger = placer.ledger
    _vet(ledger, correction)
    match correction:
        case edits.MergeEvents():
            one, other = _event(ledger, correction.event), _event(ledger, correction.other)
            if one.id != other.id:
                _regroup(placer, [one, other], [ledger.members(one) + ledger.members(other)])
            return _keep(ledger, _event(ledger, one.id))
        case edits.MergeStories():
            story, second = _story(ledger, correction.story), _story(ledger, correction.other)
            if story.id != second.id:
                placer.filer.unite(story, second)
            return _keep_story(ledger, story.id), None
        case edits.MoveArticle():
            home, target = _home(ledger, correction.article), _event(ledger, correction.event)
            if home.id != target.id:
                _move_articles(placer, home, target, {correction.article})
            return _keep(ledger, target)
        case edits.SplitEvent():
            event = _event(ledger, correction.event)
            _regroup(placer, [event], list(_part(placer, event, set(correction.articles))))
            return _keep(ledger, _home(ledger, correction.articles[0]))
        case edits.MoveEvent():
            return _move_event(placer, correction)
        case edits.Rename():
            named = _named(ledger, correction.id)
            constraint = ledger.constraints.get(named.id) or Constraint()
            ledger.constraints.put(named.id, replace(constraint, title=correction.title))
            return _keep(ledger, named) if isinstance(named, Event) else (_keep_story(ledger, named.id), None)
        case edits.DeleteArticle():
            home, old = _home(ledger, correction.article), ledger.originals[correction.article]
            ledger.originals.put(correction.article, replace(tombstone(old.received, old), deleted=True))
            placer.withdraw(correction.article)
            return home.story, home.id


def _vet(ledger: Ledger, correction: edits.Correction) -> None:
    match correction:
        case edits.MergeEvents():
            _event(ledger, correction.event)
            _event(ledger, correction.other)
        case edits.MergeStories():
            _story(ledger, correction.story)
            _story(ledger, correction.other)
        case edits.MoveArticle():
            _home(ledger, correction.article)
            _event(ledger, correction.event)
        case edits.SplitEvent():
            event, leaving = _event(ledger, correction.event), set(correction.articles)
            members = ledger.members(event)
            if strangers := leaving - {member.id for member in members}:
                raise BadCorrection(f"The article {min(strangers)!r} is not in {event.id}.")
            if all(member.id in leaving or member.duplicate_of in leaving for member in members):
                raise BadCorrection(f"No article would stay in {event.id}: reprints go with their original.")
        case edits.MoveEvent():
            event = _event(ledger, correction.event)
            story = _story(ledger, correction.story) if correction.story else None
            parent = _event(ledger, correction.parent) if correction.parent else None
            if parent and parent.rank >= event.rank:
                raise BadCorrection(
                    f"A parent comes before its child, and {parent.id} is not before {event.id}."
                )
            if parent and story and parent.story != story.id:
                raise BadCorrection(f"The parent {parent.id} is in {parent.story}, not in {story.id}.")
        case edits.Rename():
            _named(ledger, correction.id)
        case edits.DeleteArticle():
            _home(ledger, correction.article)


def _move_event(placer: Placer, correction: edits.MoveEvent) -> tuple[str, str]:
    ledger = placer.ledger
    event = _event(ledger, correction.event)
    parent = _event(ledger, correction.parent) if correction.parent else None
    target = parent.story if parent else correction.story
    _keep(ledger, event)  # And with it the story that it leaves, so that the two never unite.
    placer.filer.move(event, _story(ledger, target) if target else None, parent)
    if parent:
        _keep(ledger, parent)
    return _keep(ledger, event)


def _move_articles(placer: Placer, home: Event, target: Event, ids: set[str]) -> None:
    ledger, events = placer.ledger, placer.events
    _keep(ledger, home)
    leaving, staying = _part(placer, home, ids)
    originals = ledger.entries.many(member.id for member in originals_among(leaving))
    events.amend(home, staying, lost=originals)
    events.amend(target, ledger.members(target) + leaving, gained=originals)
    if not staying:
        events.retire(home, None)
    placer.filer.follow(events.finish(), into=target.story)


def _part(placer: Placer, event: Event, ids: set[str]) -> tuple[list[Member], list[Member]]:
    """Those that leave, and those that stay. Reprints follow their original, unless they leave alone."""
    named = [member for member in placer.ledger.members(event) if member.id in ids]
    alone = [member.id for member in named if member.duplicate_of and member.duplicate_of not in ids]
    reprints.mark(placer.events, placer.window, event, dict.fromkeys(alone, ""))
    members = placer.ledger.members(event)
    leaving = {it.id: it for it in members if not ids.isdisjoint((it.id, it.duplicate_of))}
    return list(leaving.values()), [member for member in members if member.id not in leaving]


def _regroup(placer: Placer, events: list[Event], parts: list[list[Member]]) -> None:
    for event in events:
        _keep(placer.ledger, event)
    story = events[0].story
    found = placer.events.regroup(events, parts)
    placer.filer.follow(placer.events.finish(), into=story)
    for event in found:
        _keep(placer.ledger, event)


def _keep(ledger: Ledger, event: Event) -> tuple[str, str]:
    _constrain(ledger, event.id)
    ledger.events.put(event.id, event)
    return _keep_story(ledger, event.story), event.id


def _keep_story(ledger: Ledger, id: str) -> str:
    story = _story(ledger, id)
    _constrain(ledger, story.id)
    ledger.stories.put(story.id, story)
    return story.id


def _constrain(ledger: Ledger, id: str) -> None:
    ledger.constraints.put(id, ledger.constraints.get(id) or Constraint())


def _event(ledger: Ledger, id: str) -> Event:
    if event := ledger.events.get(ledger.resolve(id)):
        return event
    raise _not_found(ledger, "event", id)


def _story(ledger: Ledger, id: str) -> Story:
    if story := ledger.stories.get(ledger.resolve(id)):
        return story
    raise _not_found(ledger, "story", id)


def _named(ledger: Ledger, id: str) -> Event | Story:
    if found := ledger.events.get(ledger.resolve(id)) or ledger.stories.get(ledger.resolve(id)):
        return found
    raise _not_found(ledger, "story or event", id)


def _home(ledger: Ledger, id: str) -> Event:
    if membership := ledger.memberships.get(id):
        return ledger.events[membership.event]
    raise _not_found(ledger, "article", id)


def _not_found(ledger: Ledger, kind: str, id: str) -> NotFound:
    return NotFound(f"The forest {ledger.store.forest!r} has no {kind} {id!r}.")

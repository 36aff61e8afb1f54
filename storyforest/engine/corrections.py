"""Making editors' corrections. What they touch gets a constraint, and clustering then leaves it so."""

from msgspec.structs import replace

from storyforest.domain import corrections as edits
from storyforest.domain.errors import BadCorrection, NotFound
from storyforest.domain.membership import Decision, Member, originals_among
from storyforest.domain.records import Event, Story
from storyforest.engine.steps import Placer
from storyforest.engine.versions import tombstone
from storyforest.linking import reprints
from storyforest.store.contract import Store
from storyforest.store.tables import Tables


def vet(store: Store, correction: edits.Correction) -> None:
    """Raise what `Engine.correct` would, were the forest to stay as it is."""
    _vet(Tables(store), correction)


def make(placer: Placer, correction: edits.Correction) -> tuple[str, str | None]:
    """Returns the story and the event where the result is to be seen."""
    tables = placer.tables
    _vet(tables, correction)
    match correction:
        case edits.MergeEvents():
            one, other = _event(tables, correction.event), _event(tables, correction.other)
            if one.id != other.id:
                _regroup(placer, [one, other], [tables.members(one) + tables.members(other)])
            return _keep(tables, _event(tables, one.id))
        case edits.MergeStories():
            story, second = _story(tables, correction.story), _story(tables, correction.other)
            if story.id != second.id:
                placer.stories.unite(story, second)
                placer.stories.finish()
            return _keep_story(tables, story.id), None
        case edits.MoveArticle():
            home, target = _home(tables, correction.article), _event(tables, correction.event)
            if home.id != target.id:
                _move_articles(placer, home, target, {correction.article})
            return _keep(tables, target)
        case edits.SplitEvent():
            event = _event(tables, correction.event)
            _regroup(placer, [event], list(_part(placer, event, set(correction.articles))))
            return _keep(tables, _home(tables, correction.articles[0]))
        case edits.MoveEvent():
            return _move_event(placer, correction)
        case edits.Rename():
            named = _named(tables, correction.id)
            name = Decision("", named.id, title=correction.title)
            tables.set_decisions(named.id, [*tables.decisions(named.id), name])
            if isinstance(named, Story):
                tables.stories.put(named.id, named)
                return named.id, None
            tables.events.put(named.id, named)
            tables.stories.put(named.story, tables.stories[named.story])
            return named.story, named.id
        case edits.DeleteArticle():
            home, old = _home(tables, correction.article), tables.articles[correction.article]
            tables.articles.put(correction.article, replace(tombstone(old.received, old), deleted=True))
            placer.withdraw(correction.article)
            return home.story, home.id


def _vet(tables: Tables, correction: edits.Correction) -> None:
    match correction:
        case edits.MergeEvents():
            _event(tables, correction.event)
            _event(tables, correction.other)
        case edits.MergeStories():
            _story(tables, correction.story)
            _story(tables, correction.other)
        case edits.MoveArticle():
            _home(tables, correction.article)
            _event(tables, correction.event)
        case edits.SplitEvent():
            event, leaving = _event(tables, correction.event), set(correction.articles)
            members = tables.members(event)
            if strangers := leaving - {member.id for member in members}:
                raise BadCorrection(f"The article {min(strangers)!r} is not in {event.id}.")
            if all(member.id in leaving or member.duplicate_of in leaving for member in members):
                raise BadCorrection(f"No article would stay in {event.id}: reprints go with their original.")
        case edits.MoveEvent():
            event = _event(tables, correction.event)
            story = _story(tables, correction.story) if correction.story else None
            parent = _event(tables, correction.parent) if correction.parent else None
            if parent and parent.rank >= event.rank:
                raise BadCorrection(
                    f"A parent comes before its child, and {parent.id} is not before {event.id}."
                )
            if parent and story and parent.story != story.id:
                raise BadCorrection(f"The parent {parent.id} is in {parent.story}, not in {story.id}.")
        case edits.Rename():
            _named(tables, correction.id)
        case edits.DeleteArticle():
            _home(tables, correction.article)


def _move_event(placer: Placer, correction: edits.MoveEvent) -> tuple[str, str]:
    tables = placer.tables
    event = _event(tables, correction.event)
    parent = _event(tables, correction.parent) if correction.parent else None
    target = parent.story if parent else correction.story
    _keep(tables, event)  # And with it the story that it leaves, so that the two never unite.
    story = placer.stories.move(event, _story(tables, target) if target else None)
    placer.stories.trees.pin(story, event, Decision("", event.id, parent=parent.id) if parent else None)
    tables.stories.put(story.id, story)
    placer.stories.finish()
    if parent:
        _keep(tables, parent)
    return _keep(tables, event)


def _move_articles(placer: Placer, home: Event, target: Event, ids: set[str]) -> None:
    tables, events = placer.tables, placer.events
    _keep(tables, home)
    leaving, staying = _part(placer, home, ids)
    originals = tables.entries.many(member.id for member in originals_among(leaving))
    events.amend(home, staying, lost=originals)
    events.amend(target, tables.members(target) + leaving, gained=originals)
    if not staying:
        events.retire(home, None)
    _follow_events(placer, into=target.story)


def _part(placer: Placer, event: Event, ids: set[str]) -> tuple[list[Member], list[Member]]:
    """Those that leave, and those that stay. Reprints follow their original, unless they leave alone."""
    named = [member for member in placer.tables.members(event) if member.id in ids]
    alone = [member.id for member in named if member.duplicate_of and member.duplicate_of not in ids]
    reprints.mark(placer.events, placer.window, event, dict.fromkeys(alone, ""))
    members = placer.tables.members(event)
    leaving = {it.id: it for it in members if not ids.isdisjoint((it.id, it.duplicate_of))}
    return list(leaving.values()), [member for member in members if member.id not in leaving]


def _regroup(placer: Placer, events: list[Event], parts: list[list[Member]]) -> None:
    for event in events:
        _keep(placer.tables, event)
    story = events[0].story
    found = placer.events.regroup(events, parts)
    _follow_events(placer, into=story)
    for event in found:
        _keep(placer.tables, event)


def _follow_events(placer: Placer, into: str) -> None:
    """Bring the stories in step with regrouped events. A new event goes `into` a story: no model is asked."""
    for event in placer.stories.follow(placer.events.finish()):
        placer.stories.add(event, placer.tables.stories[into])
    placer.stories.finish()


def _keep(tables: Tables, event: Event) -> tuple[str, str]:
    _constrain(tables, event.id)
    tables.events.put(event.id, event)
    return _keep_story(tables, event.story), event.id


def _keep_story(tables: Tables, id: str) -> str:
    story = _story(tables, id)
    _constrain(tables, story.id)
    tables.stories.put(story.id, story)
    return story.id


def _constrain(tables: Tables, id: str) -> None:
    if not tables.is_held(id):
        tables.set_decisions(id, [*tables.decisions(id), Decision("", id)])


def _event(tables: Tables, id: str) -> Event:
    if event := tables.events.get(tables.resolve(id)):
        return event
    raise _not_found(tables, "event", id)


def _story(tables: Tables, id: str) -> Story:
    if story := tables.stories.get(tables.resolve(id)):
        return story
    raise _not_found(tables, "story", id)


def _named(tables: Tables, id: str) -> Event | Story:
    if found := tables.events.get(tables.resolve(id)) or tables.stories.get(tables.resolve(id)):
        return found
    raise _not_found(tables, "story or event", id)


def _home(tables: Tables, id: str) -> Event:
    if membership := tables.memberships.get(id):
        return tables.events[membership.event]
    raise _not_found(tables, "article", id)


def _not_found(tables: Tables, kind: str, id: str) -> NotFound:
    return NotFound(f"The forest {tables.store.forest!r} has no {kind} {id!r}.")

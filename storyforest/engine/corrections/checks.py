"""Why a correction cannot be made. Nothing here writes, so a replica can ask before it sends one to Kafka."""

from storyforest.domain import corrections
from storyforest.domain.errors import BadCorrection, NotFound
from storyforest.engine.corrections.lookups import correction_of, event_of, group_of, home_of, story_of
from storyforest.engine.corrections.traces import later_traces, whereabouts
from storyforest.engine.publishers import key_in_use
from storyforest.store.tables import Tables

MAX_PUBLISHER_RULES = 2000  # They are one record, which every reader of a publisher reads.


def check(tables: Tables, correction: corrections.Correction) -> None:
    """Raise NotFound or BadCorrection if the correction cannot be made to the forest as it stands."""
    match correction:
        case corrections.MergeEvents():
            event_of(tables, correction.event)
            event_of(tables, correction.other)
        case corrections.MergeStories():
            story_of(tables, correction.story)
            story_of(tables, correction.other)
        case corrections.MoveArticle():
            home_of(tables, correction.article)
            event_of(tables, correction.event)
        case corrections.MoveEvent():
            _check_move(tables, correction)
        case corrections.SplitEvent():
            _check_event_split(tables, correction)
        case corrections.SplitStory():
            _check_story_split(tables, correction)
        case corrections.Rename():
            group_of(tables, correction.id)
        case corrections.DeleteArticle():
            home_of(tables, correction.article)
        case corrections.RenamePublisher() | corrections.BlockPublisher():
            _check_publisher_edit(tables, correction)
        case corrections.Undo():
            if obstacle := obstacle_to_undoing(tables, correction.correction):
                raise BadCorrection(obstacle)


def obstacle_to_undoing(tables: Tables, id: str) -> str | None:
    """Why this correction cannot be undone now, in a sentence. None if it can."""
    made = correction_of(tables, id)
    if made.undone_by:
        return "This correction has already been undone."
    if isinstance(made.correction, corrections.Undo):
        return "An undo cannot be undone. Make the correction again instead."
    if not (trace := tables.traces.get(id)):
        return (
            "This correction is from an earlier release, which kept no record of how things were before. "
            "Put it right with a new correction."
        )
    # An undo skips items that have since moved on. It is refused if a later correction took all from a group.
    returning, strayed = set(), {}
    for moves in (trace.articles, trace.events):
        moved = {item: move for item, move in moves.items() if move.before != move.after}
        for item, group in whereabouts(tables, moved, are_events=moves is trace.events).items():
            move = moved[item]
            if group in (tables.resolve(move.before), tables.resolve(move.after)):
                returning.add(move.before)
            else:
                strayed[item] = move.before, group
    strayed = {item: places for item, places in strayed.items() if places[0] not in returning}
    for later_id, later in later_traces(tables, made, [group for _, group in strayed.values()]).items():
        if not strayed.keys().isdisjoint([*later.articles, *later.events]):
            return f"What this correction moved has since been moved again. First undo correction {later_id}."
    return None


def _check_publisher_edit(tables: Tables, correction: corrections.PublisherEdit) -> None:
    if len(tables.rules.rules) >= MAX_PUBLISHER_RULES:
        raise BadCorrection(f"A forest keeps {MAX_PUBLISHER_RULES} corrections of publishers. Undo some.")
    # A publisher may be blocked before it has sent anything.
    if isinstance(correction, corrections.RenamePublisher) and not key_in_use(tables, correction.source):
        raise NotFound(f"The forest {tables.store.forest!r} has no publisher {correction.source!r}.")


def _check_move(tables: Tables, correction: corrections.MoveEvent) -> None:
    event = event_of(tables, correction.event)
    story = story_of(tables, correction.story) if correction.story else None
    parent = event_of(tables, correction.parent) if correction.parent else None
    if parent and parent.rank >= event.rank:
        raise BadCorrection(f"A parent comes before its child, and {parent.id} is not before {event.id}.")
    if parent and story and parent.story != story.id:
        raise BadCorrection(f"The parent {parent.id} is in {parent.story}, not in {story.id}.")


def _check_event_split(tables: Tables, correction: corrections.SplitEvent) -> None:
    event, leaving = event_of(tables, correction.event), set(correction.articles)
    members = tables.members(event)
    if strangers := leaving - {member.id for member in members}:
        raise BadCorrection(f"The article {min(strangers)!r} is not in {event.id}.")
    if all(member.id in leaving or member.duplicate_of in leaving for member in members):
        raise BadCorrection(f"No article would stay in {event.id}: reprints go with their original.")


def _check_story_split(tables: Tables, correction: corrections.SplitStory) -> None:
    story = story_of(tables, correction.story)
    leaving = {event_of(tables, id).id for id in correction.events}
    if strangers := leaving - {node.event for node in story.nodes}:
        raise BadCorrection(f"The event {min(strangers)} is not in {story.id}.")
    if len(leaving) == len(story.nodes):
        raise BadCorrection(f"No event would stay in {story.id}. Leave at least one.")

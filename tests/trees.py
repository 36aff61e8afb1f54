"""Invented stories of any shape and size, as views."""

from datetime import UTC, datetime, timedelta
from random import Random

from storyforest.domain.records import Node
from storyforest.forest.branches import branches_of
from storyforest.views import schemas

FRAME = schemas.Frame(category="other", trigger=None, participants=[], place=None, date=None)


def random_events(seed, count, *, reach=24, roots=0.05):
    """Each develops one of the `reach` before it. Some share a moment, and some follow a silence."""
    random = Random(seed)
    events, time = [], datetime(2024, 1, 1, tzinfo=UTC)
    for number in range(count):
        time += timedelta(hours=random.choice([0, 1, 5, 30, 900]))
        parent = random.choice(events[-reach:]).id if events and random.random() >= roots else None
        events.append(
            schemas.Event.model_construct(
                id=f"event-{number}",
                story="story-1",
                parent=parent,
                title=f"Invented happening {number}",
                keywords=[f"word{random.randrange(40)}" for _ in range(5)],
                started_at=time,
                ended_at=time,
                articles=[f"{number}/{each}" for each in range(random.choice([1, 1, 2, 5, 40]))],
                source_count=1,
                frame=FRAME,
                reason=schemas.EventReason(action="extend", parent_score=0.2, story_scores={}),
                edited=False,
                significance=1 + Random(number).random(),
                summary=[],
                facts=[],
            )
        )
    return events


def random_nodes(**shape):
    """The same trees as records, with eight of forty keywords each."""
    random = Random(shape["seed"])
    return [
        Node(
            event.id,
            int(event.started_at.timestamp()),
            int(event.ended_at.timestamp()),
            len(event.articles),
            event.parent,
            publishers=random.randint(1, len(event.articles)),
            originals=len(event.articles),
            terms=b"".join(term.to_bytes(2) for term in random.sample(range(40), 8)),
            headline_terms=4,
        )
        for event in random_events(**shape)
    ]


def random_branches(**shape):
    return [
        schemas.Branch.model_construct(
            name=f"After {branch.id}",
            started_at=branch.nodes[0].start,
            events=[node.event for node in branch.nodes],
        )
        for branch in branches_of(random_nodes(**shape))
    ]

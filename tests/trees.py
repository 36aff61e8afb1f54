"""Invented stories of any shape and size, as views."""

from datetime import UTC, datetime, timedelta
from random import Random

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
                summary=[],
                facts=[],
            )
        )
    return events

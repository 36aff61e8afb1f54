"""The ordered indexes that queries read, and how each record appears in them."""

from storyforest.store.records import Entry, Event, Story

ARTICLES = "articles"  # Oldest first.
LATEST = "latest"  # Stories, the most recently active first.
LARGEST = "largest"  # Stories, by their number of articles.
STORY_ORDERS = {"latest": LATEST, "size": LARGEST}

Rows = set[tuple[str, str]]

# Beyond any date or count, so that times before 1970, and reversed orders, are positive too.
_OFFSET = 10**12


def word_index(word: str) -> str:
    return f"word:{word}"


def id_in(member: str) -> str:
    """The article or story that a member of any index stands for."""
    return member.split(" ", 1)[1]


def rows_of(record: Entry | Event | Story | None) -> Rows:
    match record:
        case Entry(member=member):
            return {(ARTICLES, f"{_OFFSET + member.time:013} {member.id}")}
        case Event():
            return {(word_index(word), f"{record.id} {record.story}") for word in record.words}
        case Story():
            return {
                (LATEST, f"{_OFFSET - record.end:013} {record.id}"),
                (LARGEST, f"{_OFFSET - record.articles:013} {record.id}"),
            }
    return set()

"""The passage of an article that shows why it was found. It is plain text, with the matches as offsets."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from storyforest.views.query.syntax import Phrase, Prefix, parse_query, sought_in
from storyforest.views.query.words import form_of, is_unspaced, located_words, readable, stem_of

Span = tuple[int, int]

LENGTH = 200  # Characters.
_BEFORE = 50
_MAX_STARTS = 200  # The matches that are tried as the first of the passage.


def snippet_of(title: str, text: str, lang: str, queries: Sequence[str]) -> tuple[str, list[Span]]:
    """The passage of the text that shows a match; failing that the headline's, or else the opening."""
    sought = list(dict.fromkeys(part for query in queries for part in sought_in(parse_query(query))))
    title, text = (" ".join(readable(it).split()) for it in (title, text))
    for field, whole in (("text", text), ("title", title)):
        if found := _matches(whole, lang, [part for part in sought if part.field in ("", field)]):
            return _passage(whole, found)
    return _passage(text or title, [])


def _matches(text: str, lang: str, sought: Sequence[Phrase | Prefix]) -> list[tuple[int, int, int]]:
    """Starts and ends in order, each with the number of what it matches."""
    words = list(located_words(text)) if sought else []
    stems, found = [stem_of(word, lang) for word, _, _ in words], []
    rows_of = defaultdict(list)  # So that a long query does not read the text once for each of its words.
    for at, stem in enumerate(stems):
        rows_of[stem].append(at)
    has_prefix = any(isinstance(part, Prefix) for part in sought)
    forms = sorted((form_of(word).lower(), start, end) for word, start, end in words) if has_prefix else []
    for number, part in enumerate(sought):
        if isinstance(part, Prefix):
            prefix = form_of(part.start).lower()
            first, last = (bisect_left(forms, (bound,)) for bound in (prefix, prefix + "\U0010ffff"))
            found += [(start, end, number) for _, start, end in forms[first:last]]
            continue
        wanted = [stem_of(word, lang) for word in part.words]
        rows = [at for at in rows_of[wanted[0]] if stems[at : at + len(wanted)] == wanted]
        found += [(words[at][1], words[at + len(wanted) - 1][2], number) for at in rows]
    return sorted(found)


def _passage(text: str, found: list[tuple[int, int, int]]) -> tuple[str, list[Span]]:
    """The first that shows the most of the query's different parts."""

    def shown_from(row: int) -> list[tuple[int, int, int]]:
        return found[row : bisect_left(found, (found[row][0] + LENGTH - _BEFORE,))]

    tried = map(shown_from, range(min(len(found), _MAX_STARTS)))
    shown = max(tried, key=lambda some: len({number for _, _, number in some}), default=[])
    first, last = (shown[0][0], max(end for _, end, _ in shown)) if shown else (0, 0)
    start = max(first - _BEFORE, 0)
    end = min(max(start + LENGTH, last), len(text))
    # It starts and ends between words, in the scripts that have spaces.
    if start and not is_unspaced(text[start]):
        start = text.find(" ", start - 1, first) + 1 or start
    if end < len(text) and not is_unspaced(text[end]) and (space := text.rfind(" ", last, end + 1)) > 0:
        end = space
    opening, closing = "…" * (start > 0), "…" * (end < len(text))
    spans: list[Span] = []
    for begin, finish, _ in (it for it in found if start <= it[0] and it[1] <= end):
        begin, finish = begin - start + len(opening), finish - start + len(opening)
        if spans and begin < spans[-1][1]:
            begin, earlier = spans.pop()
            finish = max(finish, earlier)
        spans.append((begin, finish))
    return opening + text[start:end] + closing, spans

"""From a query's tree, and the other filters that an article can meet, to Tantivy's queries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from tantivy import FieldType, Occur, Query

from storyforest.store.tables import Tables
from storyforest.views.filters import Filters
from storyforest.views.query import syntax
from storyforest.views.query.syntax import All, Either, Filter, Near, Node, Not, Phrase, Prefix
from storyforest.views.query.words import BREAK, form_of, stem_of
from storyforest.views.search.documents import SCHEMA, forms_field
from storyforest.views.search.facets import NAMED_IN, pairs_meant, values_meant
from storyforest.views.search.index import EVERY_ARTICLE, Snapshot

Stems = list[str]

_WEIGHTS = {"title": 2.0, "event_name": 2.0, "story_name": 2.0, "keywords": 0.5}
# An editor's name for an event or a story counts as one more headline of each of its articles.
_NAMES = {"article": (), "event": ("event_name",), "story": ("event_name", "story_name")}


class QueryBuilder:
    """Builds Tantivy's query for some filters.

    `level` is what the search is for: article, event or story.
    """

    def __init__(self, level: str, snapshot: Snapshot, tables: Tables) -> None:
        self._tables = tables
        self._searcher, self._languages = snapshot.searcher, snapshot.languages
        titles = ("title", *_NAMES[level])
        self._fields = {"": (*titles, "text", "keywords"), "title": titles}

    def of_filters(self, filters: Filters) -> Query:
        conditions: list[Sequence[Node]] = [
            [syntax.all_words_of(text, "facts") for text in filters.fact],
            *([Filter(name, value) for value in getattr(filters, name)] for name in syntax.FILTER_FIELDS),
        ]
        parts = [unscored(self._of(Either(tuple(values)))) for values in conditions if values]
        parts += [among("meta", pairs) for pairs in pairs_meant(filters.meta, self._known_pairs)]
        if filters.since or filters.until:
            parts.append(between("time", *filters.period))
        if filters.q:
            parts.append(self._of(Either(tuple(map(syntax.parse_query, filters.q)))))
        return all_of(*parts) if parts else EVERY_ARTICLE

    def _known_pairs(self, prefix: str) -> list[str]:
        return [pair for pair, _ in self._searcher.terms_with_prefix("meta", prefix)]

    def _of(self, node: Node) -> Query:
        match node:
            case Either(parts):
                return any_of(map(self._of, parts))
            case All(parts):
                wanted = [self._of(part) for part in parts if not isinstance(part, Not)]
                barred = [self._of(part.part) for part in parts if isinstance(part, Not)]
                return all_of(*wanted or [unscored(EVERY_ARTICLE)], without=barred)
            case Not():
                return self._of(All((node,)))
            case Filter(name, value):
                named = (self._of(syntax.all_words_of(value, field)) for field in NAMED_IN.get(name, ()))
                return unscored(any_of([among(*values_meant(name, value, self._tables)), *named]))
            case Prefix(start, field):
                # A form has letters, digits and points alone, and "US" keeps its capitals.
                pattern = form_of(start).replace(".", r"\.").replace(BREAK, r"\|")
                return any_of(
                    _weighed(name, Query.regex_query(SCHEMA, forms_field(name), f"(?i:{pattern}).*"))
                    for name in self._fields.get(field, [field])
                )
            case Phrase():
                return self._stemmed([node], _phrase)
            case Near(one, other, distance):
                return self._stemmed([one, other], lambda field, *stems: _near(field, distance, *stems))

    def _stemmed(self, phrases: Sequence[Phrase], build: Callable[..., Query]) -> Query:
        """A query is too short to show its language. So it is stemmed in that of each article."""
        languages = defaultdict(list)
        for lang in self._languages:
            languages[tuple(tuple(stem_of(word, lang) for word in it.words) for it in phrases)].append(lang)
        fields, choices = self._fields.get(phrases[0].field, [phrases[0].field]), []
        if len(phrases) > 1:  # Keywords are in no order, so none is near another.
            fields = [field for field in fields if field != "keywords"]
        for stems, langs in languages.items():
            query = any_of(_weighed(field, build(field, *map(list, stems))) for field in fields)
            choices.append(all_of(query, among("lang", langs)) if len(languages) > 1 else query)
        return any_of(choices)


def all_of(*queries: Query, without: Iterable[Query] = ()) -> Query:
    clauses = [(Occur.Must, query) for query in queries] + [(Occur.MustNot, query) for query in without]
    return queries[0] if len(clauses) == 1 else Query.boolean_query(clauses)


def any_of(queries: Iterable[Query]) -> Query:
    clauses = [(Occur.Should, query) for query in queries]
    return clauses[0][1] if len(clauses) == 1 else Query.boolean_query(clauses)


def none_of(query: Query) -> Query:
    return all_of(unscored(EVERY_ARTICLE), without=[query])


def between(field: str, first: int | None, last: int | None) -> Query:
    """A query for a range of whole numbers, with both ends. None leaves an end open."""
    return unscored(Query.range_query(SCHEMA, field, FieldType.Integer, first, last))


def among(field: str, values: Sequence[str] | Sequence[int]) -> Query:
    """A query for any of these values. A few are asked one by one, which is quicker than a set."""
    if len(values) > 4:
        return unscored(Query.term_set_query(SCHEMA, field, values))
    return unscored(any_of(Query.term_query(SCHEMA, field, value, "basic") for value in values))


def unscored(query: Query) -> Query:
    return Query.const_score_query(query, 0.0)


def _weighed(field: str, query: Query) -> Query:
    return Query.boost_query(query, _WEIGHTS[field]) if field in _WEIGHTS else query


def _phrase(field: str, stems: Stems) -> Query:
    if len(stems) == 1:
        return Query.term_query(SCHEMA, field, stems[0], "freq")
    return Query.phrase_query(SCHEMA, field, [*stems])


def _near(field: str, distance: int, one: Stems, other: Stems) -> Query:
    """Tantivy's slop is exact only for two different words. For more, each gap is a phrase of its own."""
    orders = ((one, other), (other, one))
    if len(one) == len(other) == 1 and one != other:
        return any_of(
            Query.phrase_query(SCHEMA, field, [*first, *second], distance) for first, second in orders
        )
    return any_of(
        Query.phrase_query(SCHEMA, field, [*enumerate(first), *enumerate(second, len(first) + gap)])
        for first, second in orders
        for gap in range(distance + 1)
    )

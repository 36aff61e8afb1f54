"""Generated searches, and what a plain scan of the articles finds, without the parser or the index."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from sys import intern

from storyforest.domain.records import DAY, moment
from storyforest.store.tables import Tables
from storyforest.views.filters import Counting, Search
from storyforest.views.query.words import (
    form_of,
    is_stop_word,
    is_unspaced,
    readable,
    stem_of,
    written_words,
)
from storyforest.views.reader import Reader


@dataclass
class Scanned:
    summary: object
    lang: str
    publisher: str
    words: dict  # By field, as they are written.
    stems: dict  # By field, as one string with a space around each.

    @cached_property
    def forms(self):
        return [form_of(word).lower() for word in set().union(*self.words.values())]

    def starts(self, field, words):
        stems, wanted = self.stems[field].split(), _stems(words, self.lang).split()
        return [at for at in range(len(stems)) if stems[at : at + len(wanted)] == wanted]


@cache
def _stems(words, lang):
    return f" {' '.join(stem_of(word, lang) for word in words)} "


def scan(store):
    tables, articles = Tables(store), []
    for summary in Reader(store).all_articles():
        indexed, article = tables.indexed_articles[summary.id], tables.articles[summary.id].received.article
        words = {
            field: list(map(intern, written_words(readable(getattr(article, field)))))
            for field in ("title", "text")
        }
        stems = {field: _stems.__wrapped__(each, indexed.lang) for field, each in words.items()}
        # A keyword may be cut from the text otherwise than the index cuts it, and is searched too.
        words["keywords"] = [word for label in indexed.keywords.values() for word in written_words(label)]
        labels = (
            _stems.__wrapped__(written_words(label), indexed.lang) for label in indexed.keywords.values()
        )
        stems["keywords"] = "\n".join(labels)
        articles.append(Scanned(summary, indexed.lang, indexed.member.publisher, words, stems))
    return articles


class Generator:
    """Each kind gives a query's text, and a test of an article."""

    KINDS = ("word", "phrase", "both", "either", "without", "minus", "brackets", "prefix", "near", "title")
    FIELDS = ("title", "text", "keywords")

    def __init__(self, articles, random):
        self._articles, self._random = [it for it in articles if len(it.words["text"]) > 30], random

    def search(self, number):
        """Its filters, and their test. The words come from one article, so that most searches find some."""
        self._from = self._random.choice(self._articles)
        query, test = getattr(self, self.KINDS[number % len(self.KINDS)])()
        time = int(self._from.summary.published_at.timestamp())
        since, until = moment(time - 3 * DAY), moment(time + DAY)
        publisher, lang = self._from.publisher, self._from.lang
        filters, holds = self._random.choice(
            [
                ({}, lambda it: True),
                ({}, lambda it: True),
                ({"since": since, "until": until}, lambda it: since <= it.summary.published_at <= until),
                ({"lang": lang}, lambda it: it.lang == lang),
                ({"source": publisher}, lambda it: not publisher or it.publisher == publisher),
            ]
        )
        return filters | {"q": query}, lambda it: holds(it) and test(it)

    def word(self):
        text, words, _ = self._piece("text")
        return text, self._has(words, self.FIELDS)

    def title(self):
        text, words, _ = self._piece("title" if self._pieces("title") else "text")
        return f"title:{text}", self._has(words, ["title"])

    def phrase(self):
        _, _, at = self._piece("text")
        words = self._from.words["text"][at : at + self._random.choice((2, 3, 5))]
        text = "".join(word if is_unspaced(word) or not word.isalnum() else f" {word} " for word in words)
        text = text.translate(dict.fromkeys(map(ord, '"“”„*'), " "))
        return f'"{text}"', self._has(tuple(written_words(text)), self.FIELDS)

    def both(self):
        (a, has_a), (b, has_b) = self.word(), self.word()
        return self._random.choice((f"{a} {b}", f"{a} AND {b}")), lambda it: has_a(it) and has_b(it)

    def either(self):
        (a, has_a), (b, has_b) = self.phrase(), self.both()
        return f"{a} OR {b}", lambda it: has_a(it) or has_b(it)

    def without(self):
        (a, has_a), (b, has_b) = self.word(), self.title()
        return f"{a} NOT {b}", lambda it: has_a(it) and not has_b(it)

    def minus(self):
        a, has_a = self.word()
        return f"-{a}", lambda it: not has_a(it)

    def brackets(self):
        (a, has_a), (b, has_b), (c, has_c) = self.either(), self.prefix(), self.near()
        return f"({a}) ({b} OR -({c}))", lambda it: has_a(it) and (has_b(it) or not has_c(it))

    def prefix(self):
        text, words, _ = self._piece("text")
        if len(words) > 1:
            return f"{text}*", self._has(words, self.FIELDS)
        start = form_of(text[:4]).lower()
        return f"{text[:4]}*", lambda it: any(form.startswith(start) for form in it.forms)

    def near(self):
        pieces = self._pieces("text")
        row, distance = self._random.randrange(max(len(pieces) - 3, 1)), self._random.choice((0, 2, 5, 12))
        (a, one, _), (b, other, _) = self._random.choices(pieces[row : row + 4], k=2)

        def is_near(article, field):
            if not (self._has(one, [field])(article) and self._has(other, [field])(article)):
                return False
            pairs = [(x, y) for x in article.starts(field, one) for y in article.starts(field, other)]
            return any(
                0 <= y - x - len(one) <= distance or 0 <= x - y - len(other) <= distance for x, y in pairs
            )

        return f'"{a} {b}"~{distance}', lambda it: is_near(it, "title") or is_near(it, "text")

    def _piece(self, field):
        return self._random.choice(self._pieces(field))

    def _pieces(self, field):
        """Words that are no stop words, and pairs of characters, each with its place."""
        words, pieces = self._from.words[field], []
        for at, word in enumerate(words):
            some = tuple(words[at : at + 1 + is_unspaced(word)])
            if all(it.isalpha() and is_unspaced(it) == is_unspaced(word) for it in some) and not is_stop_word(
                word
            ):
                pieces.append(("".join(some), some, at))
        return pieces

    @staticmethod
    def _has(words, fields):
        return lambda it: any(_stems(words, it.lang) in it.stems[field] for field in fields)


def compare_with_a_scan(store, random, searches=50):
    """Yields each search's filters, the number that the scan finds, and the answers that differ from it."""
    reader, articles = Reader(store), scan(store)
    generator = Generator(articles, random)
    for number in range(searches):
        filters, test = generator.search(number)
        found = [article.summary for article in articles if test(article)]
        search = Search(**filters, sort=random.choice(("latest", "relevance")))
        matches, days = reader.matching(search), reader.counts(Counting(**filters))
        page = reader.find_articles(search.model_copy(update={"limit": 20})).items
        are_right = {
            "articles": sorted(matches.ids(matches.some(len(articles))[1])) == sorted(it.id for it in found),
            "page": len(page) == min(len(found), 20) and {it.id for it in page} <= {it.id for it in found},
            "stories": sorted(it.id for it in reader.find_stories(search).items)
            == sorted({it.story for it in found}),
            "events": sorted(it.id for it in reader.find_events(search).items)
            == sorted({it.event for it in found}),
            "counts": {it.key: it.articles for it in days}
            == Counter(str(it.published_at.date()) for it in found),
        }
        yield filters, len(found), [name for name, is_right in are_right.items() if not is_right]


def dead_keyword_links(store, articles=None):
    """The keywords that, as they stand, do not find their own article."""
    reader, tables = Reader(store), Tables(store)
    for article in islice(reader.all_articles(), articles):
        for keyword in tables.indexed_articles[article.id].keywords.values():
            matches = reader.matching(Search(q=keyword))
            if not matches.may_have([tables.indexed_articles[article.id].member.number]):
                yield article.id, keyword

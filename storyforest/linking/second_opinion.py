"""The concept graph's opinion of the pairs about which the same-event SVM is unsure, and of any one pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from msgspec.structs import replace

from storyforest.analysis.analyser import Analyser
from storyforest.analysis.concepts import Concept, Reading, concepts_of, read_article
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.errors import BadArticle
from storyforest.domain.group import ArticleGroup
from storyforest.domain.membership import Member
from storyforest.domain.records import DAY, IndexedArticle
from storyforest.domain.tables import TextTables
from storyforest.linking import signatures
from storyforest.linking.features import features_of
from storyforest.linking.linker import SAME_EVENT, Links
from storyforest.linking.models import Models
from storyforest.linking.term_weights import indexed_article_of, title_of, weigh
from storyforest.linking.window import REACH_DAYS
from storyforest_models import ModelError
from storyforest_models.background import Background
from storyforest_models.cig.graph import Graph, build_graph
from storyforest_models.svm import Matrix

UNSURE = 0.15, 0.85  # The SVM's scores that get a second opinion.
PAIRS_AN_ARTICLE = 2
AGREEMENT = 0.5  # The score from which two articles agree on a concept.
CONTEXT = ("margin", "log_gap", "closeness", "undated", "chinese", "log_event_size", "rival_margin")
_CACHED_TEXTS = 2048


@dataclass(frozen=True)
class Side:
    """One article of a pair."""

    indexed: IndexedArticle
    reading: Reading | None  # None if its text is not kept, or is not to be read.
    is_undated: bool


@dataclass(frozen=True)
class Question:
    """A pair of articles, made ready for the concept graph's network."""

    one: Side
    other: Side
    score: float  # The SVM's.
    graph: Graph
    context: Matrix


@dataclass(frozen=True)
class Comparison:
    verdict: Literal["same", "different"]
    score: float  # The probability of the same event.
    svm_score: float
    graph_score: float | None  # The graph's own. None across languages, or without words: the SVM decides.
    agree: list[Concept]
    differ: list[Concept]


class Reviewer:
    """In the deep profile, rescores the links of a new article about which the SVM is unsure."""

    def __init__(self, tables: TextTables, models: Models) -> None:
        self._tables = tables
        self._models = models
        self._texts: dict[tuple[int, int], tuple[Reading | None, bool]] = {}

    def review(self, indexed: IndexedArticle, links: Links) -> Links:
        """The links with the unsure scores replaced, the likeliest first."""
        unsure = [id for id, score in links.items() if UNSURE[0] <= score <= UNSURE[1]]
        if not (questions := self.questions(indexed, links, unsure[:PAIRS_AN_ARTICLE])):
            return links
        scores = answer(list(questions.values()), self._models)[:, 0].tolist()
        reviewed = links | dict(zip(questions, scores, strict=True))
        return dict(sorted(reviewed.items(), key=lambda link: -link[1]))

    def questions(self, indexed: IndexedArticle, links: Links, events: list[str]) -> dict[str, Question]:
        """The question for each of these events.

        The graph reads two articles, so each event is represented by its article most like the new one.
        """
        if not events or not (one := self._side(indexed)).reading:
            return {}
        questions = {}
        for event in self._tables.events.many(events):
            articles = self._tables.indexed_articles.many(member.id for member in event.sampled_originals)
            nearest = articles[indexed.gist.compare([it.gist for it in articles]).overall.argmax()]
            rival = max((score for id, score in links.items() if id != event.id), default=0)
            if question := ask(one, self._side(nearest), links[event.id], len(articles), rival):
                questions[event.id] = question
        return questions

    def _side(self, indexed: IndexedArticle) -> Side:
        stored = self._tables.articles.get(indexed.member.id)
        if not stored or stored.digest:
            return Side(indexed, None, False)
        key = indexed.member.number, hash(stored.json)
        if key not in self._texts:
            if len(self._texts) >= _CACHED_TEXTS:
                del self._texts[next(iter(self._texts))]
            received = stored.received
            # On brief items without headlines, which it was not trained on, it does worse than the SVM.
            reading = (
                _read(received.article, indexed, self._models.background) if received.article.title else None
            )
            self._texts[key] = reading, received.is_undated
        return Side(indexed, *self._texts[key])


def ask(one: Side, other: Side, score: float, event_size: int = 1, rival: float = 0) -> Question | None:
    """The question for two articles, or None if one has no text or their languages differ.

    `score` is the SVM's for the other's event, and `rival` its best for any other event.
    """
    is_chinese = one.indexed.lang == "zh"
    if not (one.reading and other.reading) or one.indexed.lang != other.indexed.lang:
        return None  # They share no words.
    is_undated = one.is_undated or other.is_undated
    gap = 0 if is_undated else _gap(one.indexed, other.indexed)
    context = (
        _margin(score),
        np.log1p(gap),
        np.exp(-gap),
        is_undated,
        is_chinese,
        np.log(event_size),
        _margin(rival),
    )
    return Question(one, other, score, build_graph(one.reading.text, other.reading.text), np.array(context))


def answer(questions: Sequence[Question], models: Models) -> Matrix:
    """For each question, the combined score and the graph's own."""
    if not (judge := models.second_opinion):
        raise ModelError("A second opinion takes the models of the deep profile.")
    return judge([each.graph for each in questions], np.array([each.context for each in questions])).round(3)


def compare(one: Article, other: Article, analyser: Analyser, models: Models) -> Comparison:
    """Whether two articles report one event, as if there were no other news. Their order does not matter.

    Without a second opinion, the SVM decides. An undated article is read as of the other's date.
    """
    if one.withdrawn or other.withdrawn:
        raise BadArticle("a withdrawal has no text to compare")
    pair = dated_alike(one, other)
    sides = [
        side_alone(received, analysis, models.background)
        for received, analysis in zip(pair, analyser.analyse(pair), strict=True)
    ]
    mine, theirs = sides
    score = svm_score = score_alone(mine, theirs, models)
    graph_score, concepts = None, []
    if models.second_opinion and (question := ask(mine, theirs, svm_score)):
        score, graph_score = answer([question], models)[0].tolist()
        assert mine.reading and theirs.reading
        concepts = concepts_of(question.graph, mine.reading, theirs.reading)
    return Comparison(
        "same" if score >= SAME_EVENT else "different",
        score,
        svm_score,
        graph_score,
        agree=[concept for concept in concepts if concept.score >= AGREEMENT],
        differ=[concept for concept in concepts if concept.score < AGREEMENT],
    )


def dated_alike(*articles: Article) -> list[ReceivedArticle]:
    """Stamp the articles so that an undated one gets the latest date of the others."""
    dates = [article.published_at for article in articles if article.published_at]
    moment = max(dates, default=datetime.now(UTC))
    return [ReceivedArticle(article=article, received_at=moment) for article in articles]


def side_alone(received: ReceivedArticle, analysis: Analysis, background: Background) -> Side:
    """One side of a comparison outside any forest, where terms are weighed by the background alone."""
    (weighed,) = weigh([analysis], [True], None, background)
    indexed = indexed_article_of(
        Member(received.time, received.id, 0, ""), "", title_of(received.article), analysis, weighed
    )
    return Side(indexed, _read(received.article, indexed, background), received.is_undated)


def score_alone(one: Side, other: Side, models: Models) -> float:
    """The SVM's score for two articles with no other candidates, averaged over both orders."""
    gap = 0 if one.is_undated or other.is_undated else round(_gap(one.indexed, other.indexed) * DAY)
    groups = [
        ArticleGroup(
            replace(signatures.of_article(side.indexed), start=time, end=time, time_sum=time),
            members=[side.indexed.member],
        )
        for side, time in ((one, 0), (other, gap))
    ]
    scores = [
        models.same_event(features_of(a.signature, [b.signature], [False], models), a, [b])[0]
        for a, b in (groups, reversed(groups))
    ]
    return round(float(np.mean(scores)), 3)


def _read(article: Article, indexed: IndexedArticle, background: Background) -> Reading | None:
    return read_article(article, indexed.lang, background, set(indexed.gist.hashes.tolist()))


def _gap(one: IndexedArticle, other: IndexedArticle) -> float:
    """In days. No classifier has seen a gap wider than the window."""
    return min(abs(one.member.time - other.member.time) / DAY, REACH_DAYS)


def _margin(score: float) -> float:
    score = min(max(score, 0.001), 0.999)
    return float(np.log(score / (1 - score)))

"""The concept graph's opinion of the pairs about which the same-event SVM is unsure, and of any one pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean
from typing import Literal

import numpy as np

from storyforest.analysis.analyser import Analyser, Analysis
from storyforest.analysis.concepts import Concept, Reading, concepts_of, read_article
from storyforest.errors import BadArticle
from storyforest.events.features import features_alone
from storyforest.events.graph import JOIN
from storyforest.events.weighing import entry_of, title_of, weigh
from storyforest.events.window import REACH_DAYS
from storyforest.intake.article import Article, Received
from storyforest.models import Models
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Entry, Member
from storyforest_models import ModelError
from storyforest_models.background import Background
from storyforest_models.cig.graph import Graph, build_graph
from storyforest_models.svm import Matrix

UNSURE = 0.1, 0.8  # The SVM's scores that get a second opinion.
# A step's budget of pairs. What an article leaves unspent goes to those after it.
PAIRS_A_STEP, PAIRS_AN_ARTICLE = 10, 2
AGREEMENT = 0.5  # The score from which two articles agree on a concept.
CONTEXT = (
    "margin",
    "log_gap",
    "closeness",
    "undated",
    "chinese",
    "event_margin",
    "has_event",
    "rival_margin",
)
_CACHED_TEXTS = 2048


@dataclass(frozen=True)
class Side:
    """One article of a pair."""

    entry: Entry
    reading: Reading | None  # None if its text is not kept, or is not to be read.
    is_undated: bool


@dataclass(frozen=True)
class Question:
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
    """Goes over the SVM's scores for each article of a step. Its answers depend on the records alone."""

    def __init__(self, ledger: Ledger, models: Models) -> None:
        self._ledger = ledger
        self._models = models
        self._budget = 0
        self._texts: dict[tuple[int, int], tuple[Reading | None, bool]] = {}

    def start_step(self) -> None:
        self._budget = PAIRS_A_STEP

    def review(self, entry: Entry, links: dict[str, float]) -> dict[str, float]:
        """The links again, the likeliest first. Those nearest to the threshold are reviewed first."""
        self._budget += PAIRS_AN_ARTICLE
        unsure = [id for id, score in links.items() if UNSURE[0] <= score <= UNSURE[1]]
        questions = self.questions(
            entry, links, sorted(unsure, key=lambda id: abs(links[id] - JOIN)), self._budget
        )
        if not questions:
            return links
        self._budget -= len(questions)
        scores = answer(questions, self._models)[:, 0].tolist()
        reviewed = {each.other.entry.member.id: score for each, score in zip(questions, scores, strict=True)}
        return dict(sorted((links | reviewed).items(), key=lambda link: -link[1]))

    def questions(self, entry: Entry, links: dict[str, float], ids: list[str], most: int) -> list[Question]:
        if not ids or not (one := self._side(entry)).reading:
            return []
        homes = {
            id: place.event for id, place in zip(links, self._ledger.placements.many(links), strict=True)
        }
        questions: list[Question] = []
        for id, other in zip(ids, self._ledger.entries.many(ids), strict=True):
            if len(questions) == most:
                break
            fellows = [score for each, score in links.items() if homes[each] == homes[id] and each != id]
            rivals = [score for each, score in links.items() if homes[each] != homes[id]]
            if question := ask(one, self._side(other), links[id], fellows, rivals):
                questions.append(question)
        return questions

    def _side(self, entry: Entry) -> Side:
        original = self._ledger.originals.get(entry.member.id)
        if not original or original.digest:
            return Side(entry, None, False)
        key = entry.member.number, hash(original.json)
        if key not in self._texts:
            if len(self._texts) >= _CACHED_TEXTS:
                del self._texts[next(iter(self._texts))]
            received = original.received
            # On brief items without headlines, which it was not trained on, it does worse than the SVM.
            reading = (
                _read(received.article, entry, self._models.background) if received.article.title else None
            )
            self._texts[key] = reading, received.is_undated
        return Side(entry, *self._texts[key])


def ask(
    one: Side, other: Side, score: float, fellows: Sequence[float] = (), rivals: Sequence[float] = ()
) -> Question | None:
    """`fellows` are the SVM's scores for the rest of the other's event, and `rivals` for other events."""
    is_chinese = one.entry.lang == "zh"
    if not (one.reading and other.reading) or is_chinese != (other.entry.lang == "zh"):
        return None  # They share no words.
    is_undated = one.is_undated or other.is_undated
    gap = 0 if is_undated else _gap(one.entry, other.entry)
    context = (
        *(_margin(score), np.log1p(gap), np.exp(-gap), is_undated, is_chinese),
        *(fmean(map(_margin, fellows or [score])), bool(fellows), _margin(max(rivals, default=0))),
    )
    return Question(one, other, score, build_graph(one.reading.text, other.reading.text), np.array(context))


def answer(questions: Sequence[Question], models: Models) -> Matrix:
    """For each, the combined score and the graph's own."""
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
        "same" if score >= JOIN else "different",
        score,
        svm_score,
        graph_score,
        agree=[concept for concept in concepts if concept.score >= AGREEMENT],
        differ=[concept for concept in concepts if concept.score < AGREEMENT],
    )


def dated_alike(*articles: Article) -> list[Received]:
    dates = [article.published_at for article in articles if article.published_at]
    moment = max(dates, default=datetime.now(UTC))
    return [Received(article=article, received_at=moment) for article in articles]


def side_alone(received: Received, analysis: Analysis, background: Background) -> Side:
    (weighed,) = weigh([analysis], [True], None, background)
    entry = entry_of(
        Member(received.time, received.id, 0, ""), "", title_of(received.article), analysis, weighed
    )
    return Side(entry, _read(received.article, entry, background), received.is_undated)


def score_alone(one: Side, other: Side, models: Models) -> float:
    """The SVM's score, whichever of the two comes first."""
    gap = 0 if one.is_undated or other.is_undated else _gap(one.entry, other.entry)
    scores = [
        models.same_event(features_alone(a, b, gap, models.background), [a.member.id], [b.member.id])[0]
        for a, b in ((one.entry, other.entry), (other.entry, one.entry))
    ]
    return round(fmean(scores), 3)


def _read(article: Article, entry: Entry, background: Background) -> Reading | None:
    return read_article(article, entry.lang, background, set(entry.profile.hashes.tolist()))


def _gap(one: Entry, other: Entry) -> float:
    """In days. No classifier has seen a gap wider than the window."""
    return min(abs(one.member.time - other.member.time) / DAY, REACH_DAYS)


def _margin(score: float) -> float:
    score = min(max(score, 0.001), 0.999)
    return float(np.log(score / (1 - score)))

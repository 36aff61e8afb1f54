"""Training the concept graph on hard pairs, and scoring the comparison of two articles."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.analyser import Analyser
from storyforest.domain.article import DEFAULT_FOREST, Article
from storyforest.domain.errors import BadArticle
from storyforest.domain.gist import vectors_of
from storyforest.domain.records import IndexedArticle
from storyforest.engine.models import check_models, load_models
from storyforest.engine.versions import stored_article_of
from storyforest.intake.files import read_lines
from storyforest.intake.validation import decode, receive
from storyforest.linking.linker import SAME_EVENT, Links
from storyforest.linking.models import Models
from storyforest.linking.second_opinion import (
    CONTEXT,
    Question,
    Reviewer,
    Side,
    answer,
    ask,
    dated_alike,
    score_alone,
    side_alone,
)
from storyforest.training.labelled import read_labelled
from storyforest.training.oracles import Report
from storyforest.training.replay import Replay, scratch_tables
from storyforest.training.variants import Episode, episodes_from
from storyforest_models import ModelError
from storyforest_models.encoder import Device
from storyforest_models.reader import load_reader

if TYPE_CHECKING:
    from storyforest_models.cig.judge import CigJudge

NEIGHBOURS = 20
LEARNED = 0.03, 0.96  # Wider than what is reviewed, so that the edges of that are learned too.
ARTICLES_ALONE, PAIRS_ALONE = 600, 2000  # From one file of articles.
PAIRS_LISTED = 4000  # From one file of pairs, so that it does not drown the engine's own.
FULL_FILE, MAX_WEIGHT = 4000, 3  # A file that gives fewer pairs is weighted up.

Pair = tuple[Side, Side, bool, str]  # With whether they report one event, and the story that they are from.


@dataclass(frozen=True)
class Asked:
    """A pair that is put to the concept graph, with its true answer and its story."""

    question: Question
    same: bool
    group: str


def train_cig(files: Sequence[Path], encoder: str, device: Device, folder: Path, report: Report) -> Path:
    """Each file holds labelled articles, dated or not, or records of the form {a, b, label}."""
    models = load_models(folder)
    analyser = _analyser(encoder, device, folder, models)
    asked = []
    for file in files:
        asked.append(asked_in(file, analyser, models))
        report(f"{file} gives {len(asked[-1]):,} hard pairs.")
    return fit(asked, device).save(folder)


def evaluate_pairs(
    files: Sequence[Path], encoder: str, device: Device, folder: Path | None
) -> dict[str, Any]:
    """The verdicts of `compare`. In a file of articles, each is paired with its nearest neighbours."""
    models = load_models(folder, "deep")
    analyser = _analyser(encoder, device, folder, models)
    rows = []
    for file in files:
        if records := _read_pairs(file):
            pairs = _listed(records, analyser, models)
        else:
            stream = read_labelled(file)
            episode = list(zip(stream, analyser.analyse([row.received for row in stream]), strict=True))
            pairs = neighbours(episode, models)
        for one, other, same, _ in pairs:
            score = score_alone(one, other, models)
            question = ask(one, other, score)
            rows.append((same, score, *(answer([question], models)[0] if question else [score] * 2)))
    if not rows:
        raise ModelError("The files hold no pairs. Two articles need an `event` label each to make one.")
    gold, svm, combined, graph = np.array(rows).T >= SAME_EVENT
    alone = {"svm_f1": _figures(gold, svm)["f1"], "graph_f1": _figures(gold, graph)["f1"]}
    return {"pairs": len(rows), "same": int(gold.sum()), **_figures(gold, combined), **alone}


def fit(files: Sequence[Sequence[Asked]], device: Device, seed: int = 0) -> "CigJudge":
    from storyforest_models.cig.recipe import Example, fit_cig

    examples = [
        Example(
            each.question.graph,
            each.question.context,
            each.same,
            f"{number} {each.group}",
            min(max(FULL_FILE / len(asked), 1), MAX_WEIGHT),
        )
        for number, asked in enumerate(files)
        for each in asked
    ]
    return fit_cig(examples, CONTEXT, device, seed)


def asked_in(file: Path, analyser: Analyser, models: Models) -> list[Asked]:
    """The training pairs that one file gives."""
    if records := _read_pairs(file):
        return asked_alone(_listed(records[:PAIRS_LISTED], analyser, models), models)
    return asked_of(episodes_from(read_labelled(file), analyser), models)


def asked_of(episodes: Sequence[Episode], models: Models) -> list[Asked]:
    """The pairs that the engine is unsure of in each episode, and near pairs as `compare` would see them."""
    pairs = neighbours(episodes[0][:ARTICLES_ALONE], models)
    asked = asked_alone(Random(0).sample(pairs, min(len(pairs), PAIRS_ALONE)), models)
    return asked + [each for episode in episodes for each in asked_in_stream(episode, models, LEARNED)]


def asked_in_stream(episode: Episode, models: Models, band: tuple[float, float]) -> list[Asked]:
    """Run the standard profile, and note each labelled candidate whose score is in the band."""
    replay = Replay.of(episode, models)
    asked: list[Asked] = []

    def note(indexed: IndexedArticle, links: Links) -> Links:
        own = replay.gold[indexed.member.id]
        events = [id for id, score in links.items() if band[0] <= score <= band[1] and own.event]
        for question in reviewer.questions(indexed, links, events).values():
            if theirs := replay.gold[question.other.indexed.member.id].event:
                asked.append(Asked(question, theirs == own.event, own.group))
        return links

    with scratch_tables() as tables:
        for row, analysis in episode:
            tables.articles.put(row.received.id, stored_article_of(row.received, analysis, keep_text=True))
        reviewer = Reviewer(tables, models)
        replay.run(tables, models, note)
    return asked


def asked_alone(pairs: Sequence[Pair], models: Models) -> list[Asked]:
    """The questions for some pairs, scored as if there were no other news."""
    return [
        Asked(question, same, group)
        for one, other, same, group in pairs
        if (question := ask(one, other, score_alone(one, other, models)))
    ]


def neighbours(episode: Episode, models: Models) -> list[Pair]:
    """Each article that has an event, with the nearest others by vector. No pair comes twice."""
    rows = [row for row, _ in episode if row.event]
    sides = [side_alone(row.received, analysis, models.background) for row, analysis in episode if row.event]
    if not sides:
        return []
    vectors = vectors_of([side.indexed.gist for side in sides]).astype(np.float32)
    found = {
        (min(row, near), max(row, near))
        for row, vector in enumerate(vectors)
        for near in np.argsort(-(vectors @ vector), kind="stable")[: NEIGHBOURS + 1].tolist()
        if near != row
    }
    return [(sides[a], sides[b], rows[a].event == rows[b].event, rows[a].group) for a, b in sorted(found)]


def _listed(
    records: Sequence[tuple[Article, Article, bool]], analyser: Analyser, models: Models
) -> list[Pair]:
    received = [each for one, other, _ in records for each in dated_alike(one, other)]
    sides = [
        side_alone(each, analysis, models.background)
        for each, analysis in zip(received, analyser.analyse(received), strict=True)
    ]
    return [(sides[2 * row], sides[2 * row + 1], same, str(row)) for row, (*_, same) in enumerate(records)]


def _read_pairs(file: Path) -> list[tuple[Article, Article, bool]]:
    """Nothing, if the file does not start with a pair."""
    now = datetime.now(UTC)
    pairs: list[tuple[Article, Article, bool]] = []
    for place, line in read_lines([file]):
        is_pair = False
        try:
            record = decode(line) if isinstance(line, bytes) else None
            if not (is_pair := isinstance(record, dict) and not {"a", "b"}.isdisjoint(record)):
                raise BadArticle("it is not of the form {a, b, label}")
            assert isinstance(record, dict)
            if record.get("label") not in (0, 1):
                raise BadArticle("its label is neither 0 nor 1")
            one, other = (receive(record.get(side), DEFAULT_FOREST, now).article for side in "ab")
        except BadArticle as error:
            if pairs or is_pair:
                raise ModelError(f"{place}: {error}") from None
            break
        pairs.append((one, other, bool(record["label"])))
    return pairs


def _analyser(encoder: str, device: Device, folder: Path | None, models: Models) -> Analyser:
    reader = load_reader(encoder, device, folder)
    check_models(models.background, reader.fingerprint)
    return Analyser(reader, models.background)


def _figures(gold: NDArray[np.bool_], found: NDArray[np.bool_]) -> dict[str, float]:
    right = int((gold & found).sum())
    shares = {"f1": (gold.sum() + found.sum()) / 2, "precision": found.sum(), "recall": gold.sum()}
    figures = {name: right / whole if whole else 0 for name, whole in shares.items()}
    return {name: round(float(x), 4) for name, x in (figures | {"accuracy": (gold == found).mean()}).items()}

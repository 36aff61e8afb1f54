"""Training the subject and place models. recipes/frames.sh runs it; their cards have the method.

usage: python -m storyforest.training.frames LABELS_FOLDER MODELS_FOLDER NEWS_FILE...
"""

import csv
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from storyforest.analysis.categories import evidence_of
from storyforest.analysis.place_candidates import FEATURES, Clues, candidates_of
from storyforest.analysis.places import named_in
from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.profile import ProfileName
from storyforest.domain.records import IndexedArticle
from storyforest.engine.models import model_for
from storyforest.engine.pipeline import Pipeline
from storyforest.intake.files import read_files
from storyforest.intake.validation import receive
from storyforest.training.indexed_articles import indexed_articles_of
from storyforest.training.labelled import Labelled
from storyforest_models import places, subjects
from storyforest_models.places.recipe import INVENTED_NEWS, fit_places
from storyforest_models.subjects.recipe import calibrated, fit_subjects, invented_headlines
from storyforest_models.thresholds import FLOOR
from storyforest_models.weights import weights_in

PROFILES: tuple[ProfileName, ...] = ("standard", "fast")
FOLDS = 4
FELLOWS = 4  # The articles of a gold event that take the label of the one that was read.
DISTILLED_ARTICLES = 30  # Of a gold event or story, those that the standard model labels for the fast one.
DISTILLED_WEIGHT = 0.3
SCENE_COVERAGE = 0.73  # Of the articles that have a scene, the share for which one must be shown.

ByProfile = dict[ProfileName, dict[str, IndexedArticle]]


def read_labels(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def train_frames(labels: Path, folder: Path, news: Sequence[Labelled]) -> None:
    """`news` must hold the labelled articles."""
    read = {row["id"]: row["subject"] for row in read_labels(labels / "subjects.tsv")}
    located = read_labels(labels / "places.tsv")
    invented = {f"invented-{number}": pair for number, pair in enumerate(invented_headlines())}
    made_up = {f"invented-place-{number}": row for number, row in enumerate(read_labels(INVENTED_NEWS))}
    located += [row | {"id": id} for id, row in made_up.items()]
    gold = _with_fellows(read, news) | {id: subject for id, (subject, _) in invented.items()}
    groups = {row.received.id: row.group for row in news} | {id: id for id in [*invented, *made_up]}
    needed = {*gold, *(row["id"] for row in located), *_distilled_ids(read, news)}
    now = datetime.now(UTC)
    articles = [row.received for row in news if row.received.id in needed]
    articles += [
        receive({"id": id, "title": text}, DEFAULT_FOREST, now) for id, (_, text) in invented.items()
    ]
    articles += [
        receive({"id": id, "title": row["title"], "text": row["text"]}, DEFAULT_FOREST, now)
        for id, row in made_up.items()
    ]
    pipelines = {profile: Pipeline(profile=profile) for profile in PROFILES}
    indexed_articles = {
        profile: {indexed.member.id: indexed for indexed in indexed_articles_of(articles, pipeline)}
        for profile, pipeline in pipelines.items()
    }
    encoders = {profile: pipeline.models.background.encoder for profile, pipeline in pipelines.items()}

    # The thresholds come from a trial on stories that it has not seen.
    held = [id for id in read if _fold(groups[id]) == 0]
    every = [id for id in indexed_articles["fast"] if id not in made_up]
    seen = [id for id in every if _fold(groups[id]) or id in invented]
    trials = _fit_profiles(indexed_articles, seen, gold, encoders)
    for profile, model in _fit_profiles(indexed_articles, every, gold, encoders).items():
        unseen = [evidence_of(indexed_articles[profile][id]) for id in held]
        model = calibrated(model, trials[profile], unseen, [gold[id] for id in held])
        model.save(weights_in(folder, model_for(profile, subjects.MODEL)))
    _train_places(indexed_articles, located, groups).save(weights_in(folder, places.MODEL))


def _fold(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def _with_fellows(read: dict[str, str], news: Sequence[Labelled]) -> dict[str, str]:
    by_event = {row.event: read[row.received.id] for row in news if row.event and row.received.id in read}
    fellows = defaultdict(list)
    for row in news:
        if row.event in by_event:
            fellows[row.event].append(row.received.id)
    return {id: by_event[event] for event, ids in fellows.items() for id in ids[:FELLOWS]} | read


def _distilled_ids(read: dict[str, str], news: Sequence[Labelled]) -> list[str]:
    """More articles of the stories that were read, for the standard model to label."""
    by_group = defaultdict(list)
    for row in news:
        by_group[row.group].append(row.received.id)
    groups = [ids for ids in by_group.values() if not read.keys().isdisjoint(ids)]
    return [id for ids in groups for id in ids[:: len(ids) // DISTILLED_ARTICLES + 1]]


def _fit_profiles(
    indexed_articles: ByProfile, ids: list[str], gold: dict[str, str], encoders: dict[ProfileName, str]
) -> dict[ProfileName, subjects.SubjectModel]:
    """The fast profile's vectors say less, so it also learns from the standard model's answers."""
    known = [id for id in ids if id in gold]
    counts = Counter(gold[id] for id in known)
    # Halfway to weighing all subjects alike: the training news is no sample of what users bring.
    weight = {subject: (len(known) / len(counts) / count) ** 0.5 for subject, count in counts.items()}
    answers, weights = [gold[id] for id in known], [weight[gold[id]] for id in known]
    teacher = fit_subjects(
        [evidence_of(indexed_articles["standard"][id]) for id in known],
        answers,
        weights,
        encoders["standard"],
    )
    chances = {
        id: teacher.chances(evidence_of(indexed_articles["standard"][id])) for id in ids if id not in gold
    }
    taught = {id: list(subjects.SUBJECTS)[it.argmax()] for id, it in chances.items() if it.max() >= FLOOR}
    student = fit_subjects(
        [evidence_of(indexed_articles["fast"][id]) for id in [*known, *taught]],
        [*answers, *taught.values()],
        [*weights, *(DISTILLED_WEIGHT * weight[subject] for subject in taught.values())],
        encoders["fast"],
    )
    return {"standard": teacher, "fast": student}


def _train_places(
    indexed_articles: ByProfile, labels: list[dict[str, str]], groups: dict[str, str]
) -> places.PlaceModel:
    """One model for both profiles. A scene's threshold comes from cross-validation."""
    examples = [(Clues.of(own[row["id"]]), row) for own in indexed_articles.values() for row in labels]
    folds = np.array([_fold(groups[row["id"]]) for _, row in examples])
    found = [candidates_of(clues) for clues, _ in examples]
    features = np.vstack([rows for _, rows in found])
    answers = np.array(
        [
            [_is_among(place.key, f"{row['scene']}|{row['named']}"), _is_among(place.key, row["scene"])]
            for (candidates, _), (_, row) in zip(found, examples, strict=True)
            for place in candidates
        ]
    )
    candidate_folds = folds.repeat([len(candidates) for candidates, _ in found])
    confidence = []
    for fold in range(FOLDS):
        trial = fit_places(features[candidate_folds != fold], answers[candidate_folds != fold], FEATURES)
        for clues, row in (examples[number] for number in (folds == fold).nonzero()[0]):
            if row["scene"]:
                confidence.append(max(named_in(clues, trial).values(), default=0.0))
    thresholds = np.array([FLOOR, max(FLOOR, np.quantile(confidence, 1 - SCENE_COVERAGE))])
    model = fit_places(features, answers, FEATURES)
    return replace(model, arrays=model.arrays | {"thresholds": thresholds})


def _is_among(key: str, labelled: str) -> bool:
    """A place that encloses a labelled one counts too."""
    return any(it == key or it.endswith(f", {key}") for it in labelled.split("|"))


def news_read(labels: Path, paths: Sequence[Path]) -> list[Labelled]:
    """Of each file, the period that the labeller read."""
    ids = {row["id"] for name in ("subjects.tsv", "places.tsv") for row in read_labels(labels / name)}
    news: list[Labelled] = []
    for rows in (read_news([path]) for path in paths):
        if times := [row.received.time for row in rows if row.received.id in ids]:
            first, last = min(times), max(times)
            news += [row for row in rows if first <= row.received.time <= last]
    return news


def read_news(paths: Sequence[Path]) -> list[Labelled]:
    """With their gold events and stories, if they have any."""
    now = datetime.now(UTC)
    return [
        Labelled(receive(fields, DEFAULT_FOREST, now), fields.get("event"), fields.get("story"))
        for _, fields in read_files(paths)
        if isinstance(fields, dict)
    ]


if __name__ == "__main__":
    labels_folder, models_folder, *files = map(Path, sys.argv[1:])
    train_frames(labels_folder, models_folder, news_read(labels_folder, files))

"""Training and scoring the argument linker, on the records' own triggers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from storyforest_models import ModelError
from storyforest_models.arguments.candidates import pair_up
from storyforest_models.arguments.linker import Linker, PairScorer, propose
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.entities.finder import EntityFinder
from storyforest_models.pos.head import PosHead
from storyforest_models.spans import PARTICIPANT, PLACE, ROLES, TIME, Span, Trigger, merge_spans
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.corpus import (
    Document,
    Record,
    Window,
    language_of,
    read_windows,
    trigger_documents,
)
from storyforest_models.tagging.labeller import fit_span_labeller
from storyforest_models.tagging.scoring import run_over, score_sets
from storyforest_models.tagging.storage import save_head
from storyforest_models.tagging.training_loop import Schedule, fit, seeded

VARIANTS = 2
SCHEDULE = Schedule(epochs=8)
MENTION_SCHEDULE = Schedule(epochs=20, learning_rate=6e-3)

# Any other role is a participant's.
_ROLES = {
    **dict.fromkeys(("place", "location", "destination", "origin", "地点"), PLACE),
    **dict.fromkeys(("time", "时间"), TIME),
    **dict.fromkeys(("means", "instrument", "vehicle")),
}


def train_arguments(records: Sequence[Record], encoder: TransformerEncoder, out_folder: Path) -> Path:
    """English builds on the parts of speech and entities in `out_folder`, or else on the shipped ones."""
    lang = language_of(records)
    documents = [document for document in _documents(records) if document.spans]
    roles = sorted({argument.type for document in documents for argument in _arguments_in(document.spans)})
    if not roles:
        raise ModelError("The records hold no arguments to learn from.")
    out_folder.mkdir(parents=True, exist_ok=True)
    windows = [
        window for variant in range(VARIANTS) for window in read_windows(documents, lang, encoder, variant)
    ]
    if lang == "zh":
        mentioned = [replace(window, spans=_mentions_in(window)) for window in windows]
        mentions = fit_span_labeller(mentioned, ROLES, MENTION_SCHEDULE, width=48, layers=3, reads_pos=True)
        mentions.save(f"arguments/{lang}/mentions", out_folder, encoder)
    windows = [window for window in windows if window.spans]
    entities = _find_entities(windows, lang, out_folder, encoder)
    features = windows[0].passage.states.shape[1]

    def loss_of(batch: Batch, rows: list[int]) -> Tensor:
        triggers = [windows[row].spans for row in rows]
        known = [_mentions_in(windows[row]) for row in rows] if lang == "zh" else None
        candidates = propose(batch, triggers, [entities[row] for row in rows], known)
        pairs = pair_up(batch, triggers, candidates)
        gold = [
            _role_number(triggers[row][trigger], candidates[row][candidate])
            for row, trigger, candidate in zip(pairs.passages, pairs.triggers, pairs.candidates, strict=True)
        ]
        targets = torch.tensor(gold, dtype=torch.int64, device=batch.device)
        return nn.functional.cross_entropy(scorer(batch, pairs), targets, reduction="sum") / max(1, len(gold))

    with seeded():
        scorer = PairScorer(features)
        fit(scorer, [window.passage for window in windows], loss_of, SCHEDULE)
    return save_head(
        f"arguments/{lang}", out_folder, encoder.fingerprint, scorer, {"features": features, "roles": roles}
    )


def evaluate_arguments(
    records: Sequence[Record], encoder: TransformerEncoder, models_folder: Path | None = None
) -> dict[str, float]:
    """Given the true triggers: exact spans with their roles, and `overlap_…` for spans that only overlap.

    Roles that the records never use are not scored.
    """
    lang = language_of(records)
    linker = Linker(lang, models_folder, encoder)
    documents = _documents(records)
    windows = read_windows(documents, lang, encoder)
    entities = _find_entities(windows, lang, models_folder, encoder)
    inputs = iter(zip(windows, entities, strict=True))

    def link(batch: Batch) -> list[list[Trigger]]:
        some = [next(inputs) for _ in batch.passages]
        return linker.link(batch, [window.spans for window, _ in some], [names for _, names in some])

    gold = {
        (row, trigger.start, span.type, span.start, span.end)
        for row, document in enumerate(documents)
        for trigger in document.spans
        for span in _arguments_in([trigger])
    }
    roles = {link[2] for link in gold}
    predicted = {
        (
            window.document,
            window.start + trigger.start,
            span.type,
            window.start + span.start,
            window.start + span.end,
        )
        for window, triggers in zip(windows, run_over(windows, link), strict=True)
        for trigger in triggers
        for span in trigger.arguments
        if span.type in roles
    }
    unmatched, lenient = sorted(gold - predicted), gold & predicted
    for link_ in sorted(predicted - gold):
        overlapping = (
            true for true in unmatched if true[:3] == link_[:3] and true[3] < link_[4] and link_[3] < true[4]
        )
        if match := next(overlapping, None):
            unmatched.remove(match)
        lenient.add(match or link_)
    return score_sets(gold, predicted) | {
        f"overlap_{name}": value for name, value in score_sets(gold, lenient).items()
    }


def _documents(records: Sequence[Record]) -> list[Document]:
    return [
        Document(
            document.text, [_with_roles(span) for span in sorted(document.spans, key=lambda span: span.start)]
        )
        for document in trigger_documents(records)
    ]


def _with_roles(trigger: Span) -> Trigger:
    roles = ((span, _ROLES.get(span.type.lower(), PARTICIPANT)) for span in _arguments_in([trigger]))
    arguments = tuple(replace(span, type=role) for span, role in roles if role)
    return Trigger(trigger.start, trigger.end, trigger.type, arguments=arguments)


def _arguments_in(triggers: Sequence[Span]) -> list[Span]:
    return [span for trigger in triggers if isinstance(trigger, Trigger) for span in trigger.arguments]


def _mentions_in(window: Window) -> list[Span]:
    length = len(window.passage.text)
    return merge_spans(
        [span for span in _arguments_in(window.spans) if span.start >= 0 and span.end <= length]
    )


def _role_number(trigger: Span, candidate: Span) -> int:
    """A candidate stands for the argument whose last character, and so whose head word, it holds."""
    roles = (span.type for span in _arguments_in([trigger]) if candidate.start < span.end <= candidate.end)
    return next((1 + ROLES.index(role) for role in roles), 0)


def _find_entities(
    windows: Sequence[Window], lang: str, folder: Path | None, encoder: TransformerEncoder
) -> list[list[Span]]:
    if lang == "en":
        run_over(windows, PosHead(folder, encoder).fill_in)
    return run_over(windows, EntityFinder(lang, folder, encoder).find)

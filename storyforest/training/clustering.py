"""Training the lexicon, the background and the two classifiers from labelled streams."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.analyser import Analyser
from storyforest.analysis.clean_text import cleaned
from storyforest.analysis.lead import lead_of
from storyforest.analysis.terms import LOWER_CASE, NAME, read_terms
from storyforest.domain.profile import ProfileName
from storyforest.engine.models import (
    check_models,
    event_models,
    load_background,
    model_for,
    reader_for,
)
from storyforest.engine.pipeline import Pipeline
from storyforest.training.imitation import train_same_event
from storyforest.training.labelled import Labelled
from storyforest.training.oracles import Report
from storyforest.training.story_imitation import train_same_story
from storyforest_models.background import Background
from storyforest_models.background.centres import with_language_centres
from storyforest_models.background.recipe import Document, fit_background
from storyforest_models.encoder import Encoder, load_encoder
from storyforest_models.fast.lexicon import Lexicon
from storyforest_models.fast.reader import LexiconReader
from storyforest_models.reader import TextReader
from storyforest_models.weights import weights_in

Stream = list[Labelled]


def train(model: str, streams: Sequence[Stream], pipeline: Pipeline, folder: Path, report: Report) -> Path:
    """Train "lexicon", "background", "same_event" or "same_story" into the folder, and return its file."""
    profile: ProfileName = "fast" if model == "lexicon" or pipeline.settings.profile == "fast" else "standard"
    path, encoder, device = (
        weights_in(folder, model_for(profile, model)),
        pipeline.settings.encoder,
        pipeline.settings.device,
    )
    if model == "lexicon":
        train_lexicon(streams, reader_for("standard", encoder, device, folder)).save(path)
        return path
    if model == "background":
        vectors = LexiconReader(folder) if profile == "fast" else load_encoder(encoder, device)
        train_background(streams, vectors).save(path)
        return path
    background, reader = load_background(folder, profile), reader_for(profile, encoder, device, folder)
    check_models(background, reader.fingerprint)
    analyser = Analyser(reader, background)
    if model == "same_event":
        train_same_event(streams, analyser, background, profile == "fast", report).save(path)
    else:
        train_same_story(streams, analyser, event_models(folder, profile), report).save(path)
    return path


def train_lexicon(streams: Sequence[Stream], teacher: TextReader) -> Lexicon:
    """Distil the fast profile's lexicon from what the `teacher`, the standard reader, finds in the leads."""
    from storyforest_models.fast.recipe import fit_lexicon  # It imports scikit-learn.

    articles = [cleaned(row.received.article) for stream in streams for row in stream]
    leads = [lead_of(article.title, article.text) for article in articles]
    langs = [read_terms(article.title, article.text, article.lang)[0] for article in articles]
    groups = [f"{number} {row.group}" for number, stream in enumerate(streams) for row in stream]
    return fit_lexicon(leads, groups, teacher.read(leads, langs))


def encode(encoder: Encoder, texts: Sequence[str], langs: Sequence[str]) -> NDArray[np.float16]:
    """The vectors that analysis gives these texts. Those of the fast profile depend on the language."""
    if isinstance(encoder, LexiconReader):
        return np.array([reading.vector for reading in encoder.read(texts, langs)])
    return encoder.encode(texts)


def train_background(streams: Sequence[Stream], encoder: Encoder) -> Background:
    """Count how common each term is, and find the centre of each language's vectors."""
    documents = []
    for number, stream in enumerate(streams):
        articles = [row.received.article for row in stream]
        read = [read_terms(article.title, article.text, article.lang) for article in articles]
        leads = [lead_of(article.title, article.text) for article in articles]
        vectors = encode(encoder, leads, [lang for lang, _ in read])
        for row, (lang, terms), vector in zip(stream, read, vectors, strict=True):
            lower_case = [key for key, term in terms.items() if term.flags & LOWER_CASE]
            names = [key for key, term in terms.items() if term.flags & (NAME | LOWER_CASE) == NAME]
            documents.append(Document(f"{number} {row.group}", lang, list(terms), lower_case, names, vector))
    return with_language_centres(fit_background(documents, encoder.fingerprint), partial(encode, encoder))

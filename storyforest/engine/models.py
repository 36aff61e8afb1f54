"""Loading a profile's trained models, and checking that they fit the encoder and the forest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from storyforest.domain.errors import ModelMismatch
from storyforest.domain.profile import ProfileName
from storyforest.forest import features as story_features
from storyforest.forest import parent_features
from storyforest.linking import features as event_features
from storyforest.linking.models import Models, PairJudge, not_asked
from storyforest.linking.second_opinion import CONTEXT
from storyforest.store.tables import Tables
from storyforest_models import fast, reader
from storyforest_models.background import Background
from storyforest_models.encoder import Device
from storyforest_models.fast.reader import LexiconReader
from storyforest_models.parent import ParentChoice
from storyforest_models.svm import Matrix, Svm
from storyforest_models.tagging import Architecture
from storyforest_models.weights import find_weights

# While the forest holds vectors of two encoders it matches neither, so no article can be added.
UNFINISHED = "(a reanalysis is unfinished)"


def model_for(profile: ProfileName, model: str) -> str:
    """The folder name of a model's weights. The fast profile has its own."""
    return f"{fast.FOLDER}/{model}" if profile == "fast" else model


def reader_for(
    profile: ProfileName,
    encoder: str,
    device: Device,
    folder: Path | None,
    tagger: Architecture | None = None,
) -> reader.TextReader:
    """What reads articles in this profile: the lexicon, or the encoder with its heads."""
    return LexiconReader(folder) if profile == "fast" else reader.load_reader(encoder, device, folder, tagger)


def load_background(folder: Path | None, profile: ProfileName = "standard") -> Background:
    return Background.load(find_weights(model_for(profile, "background"), folder))


def judge_of(svm: Svm) -> Callable[..., Matrix]:
    """An SVM as a judge for the linkers. It ignores the groups that are passed beside the features."""
    return lambda features, *_: svm.probability(features)


def load_pair_judge(context: Sequence[str], folder: Path | None) -> PairJudge:
    from storyforest_models.cig.judge import CigJudge  # It imports torch.

    return CigJudge.load(folder, context)


def check_models(background: Background, encoder: str) -> None:
    """Raise ModelMismatch unless the models were trained for the encoder with this fingerprint."""
    if background.encoder != encoder:
        raise ModelMismatch(
            f"The models were trained for the encoder {background.encoder}, and this one is {encoder}. Train "
            "models for it with `storyforest train`, pass them as --models, and run `storyforest reanalyse`."
        )


def load_models(folder: Path | None = None, profile: ProfileName = "standard") -> Models:
    """A profile's models for clustering: from `folder` where it has them, and else the shipped ones."""
    same_story = Svm.load(find_weights(model_for(profile, "same_story"), folder), story_features.FEATURES)
    return replace(
        event_models(folder, profile),
        story_axes=same_story.arrays["common_axes"],
        same_story=judge_of(same_story),
        second_opinion=load_pair_judge(CONTEXT, folder) if profile == "deep" else None,
    )


def event_models(folder: Path | None, profile: ProfileName) -> Models:
    """The models without the same-story one, whose training builds on these."""
    same_event = Svm.load(find_weights(model_for(profile, "same_event"), folder), event_features.FEATURES)
    axes = same_event.arrays["common_axes"]
    return Models(
        load_background(folder, profile),
        axes,
        axes,
        judge_of(same_event),
        not_asked,
        ParentChoice.load(find_weights("parent", folder), parent_features.FEATURES),  # For every profile.
        is_fast=profile == "fast",
    )


def check_forest(tables: Tables, models: Models) -> None:
    """Raise ModelMismatch if the forest was built with another profile or encoder."""
    if tables.state.encoder and tables.state.profile != models.profile:
        raise ModelMismatch(
            f"The forest {tables.store.forest!r} has the profile {tables.state.profile}. Pass --profile "
            f"{tables.state.profile}, or change it with `storyforest reanalyse --profile {models.profile}`."
        )
    if (recorded := tables.state.encoder) not in ("", own := models.background.encoder):
        raise ModelMismatch(
            f"The forest {tables.store.forest!r} was analysed with the encoder {recorded}, and the models "
            f"are for {own}. Run `storyforest reanalyse` to bring it to the new one."
        )


def check_finished(tables: Tables) -> None:
    """Raise ModelMismatch during a reanalysis, when an event's vectors may not even be of one length."""
    if tables.state.encoder == UNFINISHED:
        raise ModelMismatch(
            f"A reanalysis of the forest {tables.store.forest!r} is unfinished. Wait for it or, if it was "
            "stopped, run `storyforest reanalyse` again."
        )

"""The command that shows what the models read in articles."""

from dataclasses import replace
from typing import Annotated

from pydantic_core import to_json

from storyforest.domain.article import DEFAULT_FOREST
from storyforest.domain.dialect import Dialect
from storyforest.engine.batches import batched_articles
from storyforest.engine.pipeline import BATCH_SIZE, Pipeline
from storyforest.engine.settings import Settings
from storyforest.shells.cli import options
from storyforest.shells.cli.inputs import Input
from storyforest.shells.cli.option_groups import MODEL_SETTINGS, with_dialect, with_settings

_KEYWORDS = 12


@with_settings(*MODEL_SETTINGS, "tagger")
@with_dialect()
def analyse(
    settings: Settings,
    dialect: Dialect,
    files: options.Files,
    whole: Annotated[bool, options.option("whole", "Read past the lead.")] = False,
    batch_size: options.BatchSizeOption = BATCH_SIZE,
) -> None:
    """Print each article's keywords, triggers, entities and frame as a JSON line. Nothing is stored."""
    pipeline = Pipeline(settings)
    # Spans count the characters of the text that the user has.
    given = Input(files, DEFAULT_FOREST, replace(dialect, verbatim=True))
    for batch in batched_articles(given.articles(), batch_size):
        for received, (analysis, mentions) in zip(
            batch, pipeline.analyser.read(batch, whole=whole), strict=True
        ):
            line = {
                "id": received.id,
                "lang": received.article.lang or analysis.lang,
                "keywords": analysis.keywords[:_KEYWORDS],
                "triggers": mentions.triggers,
                "entities": mentions.entities,
                "frame": analysis.account,
                "model": analysis.model,
            }
            print(to_json(line).decode())
    given.check()

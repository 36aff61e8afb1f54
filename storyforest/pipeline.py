"""The two steps, analyse and cluster, in one process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from storyforest.analysis.analyser import Analyser
from storyforest.engine.engine import Counts, Engine, load_models
from storyforest.errors import BadArticle
from storyforest.intake.article import Received, receive
from storyforest.intake.spool import Spool
from storyforest.messages import Analysed
from storyforest.models import Models, check_models
from storyforest_models.encoder import DEFAULT_ENCODER, Device, load_encoder

BATCH_SIZE = 256


@dataclass(frozen=True)
class Pipeline:
    """Loads each model when it is first needed, so that reading, or sending known articles, loads none."""

    encoder: str = DEFAULT_ENCODER
    device: Device = "auto"
    models_folder: Path | None = None

    @cached_property
    def models(self) -> Models:
        return load_models(self.models_folder)

    @cached_property
    def analyser(self) -> Analyser:
        encoder = load_encoder(self.encoder, self.device)
        check_models(self.models.background, encoder.fingerprint)
        return Analyser(encoder, self.models.background)

    def analyse(self, batch: Sequence[Received]) -> list[Analysed]:
        articles = [received.article for received in batch if not received.article.withdrawn]
        analyses = iter(self.analyser.analyse(articles) if articles else ())
        return [
            Analysed.of(received, None if received.article.withdrawn else next(analyses))
            for received in batch
        ]

    def ingest(
        self, spool: Spool, engine_for: Callable[[str], Engine], batch_size: int = BATCH_SIZE
    ) -> Iterator[Counts]:
        """Commit the articles batch by batch, and yield what became of each batch."""
        yield Counts(known=spool.repeats)
        for forest in spool.forests():
            engine = engine_for(forest)
            for batch in spool.batches(forest, batch_size):
                unknown = engine.unknown(batch)
                counts = engine.apply(self.analyse(unknown))
                counts.known += len(batch) - len(unknown)
                yield counts


def receive_all(
    items: Iterable[tuple[str, object]],
    forest: str,
    reject: Callable[[str, str], None],
    warn: Callable[[str, str], None],
) -> Iterator[Received]:
    """Validate and stamp (place, article) pairs. A bad one is reported with its place, and the rest go on."""
    last = datetime.min.replace(tzinfo=UTC)
    for place, item in items:
        # Strictly increasing, so that of two undated versions the later line wins.
        last = max(datetime.now(UTC), last + timedelta(microseconds=1))
        try:
            received = receive(item, forest, last)
        except BadArticle as error:
            reject(place, str(error))
            continue
        if received.is_from_the_future:
            warn(
                place,
                f"it is dated {received.article.published_at:%Y-%m-%d}, and is placed at today",
            )
        yield received

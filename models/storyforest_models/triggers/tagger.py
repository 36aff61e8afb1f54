"""A trained trigger tagger."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

from storyforest_models import ModelError
from storyforest_models.encoder.transformer import TransformerEncoder
from storyforest_models.spans import Span
from storyforest_models.tagging import DEFAULT_TAGGERS, Architecture
from storyforest_models.tagging.batch import Batch
from storyforest_models.tagging.bio import count_tags, spans_of
from storyforest_models.tagging.lexicon import Lexicon
from storyforest_models.tagging.passage import CONTEXTS
from storyforest_models.tagging.storage import load_head, save_head
from storyforest_models.triggers.network import Design, TriggerNetwork
from storyforest_models.word2vec import Word2vec


def choose_architecture(lang: str, forced: Architecture | None) -> Architecture:
    if forced is not None and forced not in DEFAULT_TAGGERS.values():
        raise ModelError(f"There is no tagger called {forced}. Use agged or etegan.")
    return forced or DEFAULT_TAGGERS[lang]


@dataclass(frozen=True)
class Tagger:
    """Finds triggers, the words that name a happening, in one language."""

    types: list[str]
    lexicon: Lexicon
    network: TriggerNetwork

    @classmethod
    def load(
        cls, architecture: Architecture, lang: str, folder: Path | None, encoder: TransformerEncoder
    ) -> tuple["Tagger", Path]:
        stored = load_head(f"{architecture}/{lang}", folder, encoder.fingerprint)
        settings = stored.settings
        word2vec = Word2vec.load(lang, folder) if settings["word2vec"] else None
        if word2vec and word2vec.fingerprint != settings["word2vec"]:
            raise ModelError(
                f"{stored.path} was trained on other word vectors. Run `storyforest train` again."
            )
        tags = count_tags(settings["types"])
        network = TriggerNetwork(
            Design(**settings["design"]), settings["features"], CONTEXTS[lang], tags, word2vec
        )
        stored.restore(network, encoder.device)
        lexicon = Lexicon(*(stored.arrays[f"lexicon.{field.name}"] for field in fields(Lexicon)))
        return cls(settings["types"], lexicon, network), stored.path

    def save(self, lang: str, folder: Path, encoder: TransformerEncoder) -> Path:
        network = self.network
        settings = {
            "design": asdict(network.design),
            "features": network.projection.linear.in_features,
            "types": self.types,
            "word2vec": network.word2vec and network.word2vec.fingerprint,
        }
        lexicon = {f"lexicon.{name}": array for name, array in asdict(self.lexicon).items()}
        return save_head(
            f"{network.design.architecture}/{lang}", folder, encoder.fingerprint, network, settings, lexicon
        )

    def find(self, batch: Batch) -> list[list[Span]]:
        """English passages must have their parts of speech."""
        evidence = batch.pad([self.lexicon.recall(passage.contexts) for passage in batch.passages])
        return spans_of(batch, *self.network.decode(batch, evidence), self.types)

"""A head is of use only on the encoder that it was trained on."""

from pathlib import Path

from storyforest_models import ModelError
from storyforest_models.weights import Arrays, find_weights, read_weights


def read_head(model: str, folder: Path | None, encoder: str) -> tuple[Path, Arrays, dict[str, str]]:
    """`encoder` is the fingerprint of the one in use."""
    path = find_weights(model, folder)
    if not path.exists():
        raise ModelError(f"There are no weights for {model}. Make them with `storyforest train`.")
    arrays, notes = read_weights(path)
    if notes.get("encoder") != encoder:
        raise ModelError(
            f"{path} was trained on the encoder {notes.get('encoder')}, and the one in use is {encoder}. "
            f"Use that encoder, or train {model} on this one with `storyforest train`."
        )
    return path, arrays, notes

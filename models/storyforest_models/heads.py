"""Reading the weights of a head: a small network on the encoder's output, which fits that encoder alone."""

from pathlib import Path

from storyforest_models import ModelError
from storyforest_models.weights import Arrays, find_weights, read_weights


def read_head(model: str, folder: Path | None, encoder: str) -> tuple[Path, Arrays, dict[str, str]]:
    """A head's path, arrays and notes.

    Raises ModelError unless it was trained on the `encoder` fingerprint.
    """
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

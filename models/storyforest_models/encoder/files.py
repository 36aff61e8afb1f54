"""Finding an encoder's files, in a folder or on the Hugging Face hub."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

from storyforest_models import ModelError
from storyforest_models.encoder import DEFAULT_ENCODER, DEFAULT_REVISION
from storyforest_models.encoder.pooling import FIRST_TOKEN, declared_pooling

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING_FILES = ("modules.json", "1_Pooling/config.json")


@dataclass(frozen=True)
class Located:
    folder: Path  # It holds FILES.
    pooling: tuple[str, ...]


def locate(name: str) -> Located:
    """Find an encoder's files by its folder or its name on the hub, and download them if need be."""
    if (folder := Path(name)).is_dir():
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise ModelError(f"The encoder's folder {name} lacks {', '.join(missing)}.")
        return Located(folder, declared_pooling(name, lambda file: _if_present(folder / file)))
    try:
        return _locate_on_hub(name)
    except ModelError:
        raise
    except Exception as error:  # The hub's client raises its own, httpx's and the system's errors.
        rest = ("--revision", DEFAULT_REVISION) if name == DEFAULT_ENCODER else _POOLING_FILES
        raise ModelError(
            f"The encoder {name} is not a folder and cannot be downloaded ({type(error).__name__}). "
            "Check that huggingface.co can be reached, or set HF_ENDPOINT to a mirror. Or run "
            f"`hf download {name} {' '.join([*FILES, *rest])} --local-dir encoder` on another machine, "
            "copy that folder here, and pass it as --encoder or STORYFOREST_ENCODER."
        ) from error


def _locate_on_hub(name: str) -> Located:
    folder = _download(name, FILES[0], DEFAULT_REVISION if name == DEFAULT_ENCODER else None).parent
    revision = folder.name  # The cache names a folder for its commit. All files must come from that one.
    for file in FILES[1:]:
        _download(name, file, revision)
    if name == DEFAULT_ENCODER:  # What the pinned revision declares.
        return Located(folder, FIRST_TOKEN)
    return Located(folder, declared_pooling(name, lambda file: _download_if_present(name, file, revision)))


def _download(name: str, file: str, revision: str | None) -> Path:
    # Once cached, never ask the hub again: a new revision would not match the stored vectors.
    cached = try_to_load_from_cache(name, file, revision=revision)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file, revision=revision))


def _download_if_present(name: str, file: str, revision: str) -> Path | None:
    """None only if the hub has said that there is no such file. If it cannot be asked, this raises."""
    cached = try_to_load_from_cache(name, file, revision=revision)
    if cached is not None and not isinstance(cached, str):  # The cache remembers the hub's answer.
        return None
    try:
        return _download(name, file, revision)
    except EntryNotFoundError as error:
        # A mirror's plain 404 comes as the cause of another error.
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code == 404:
            return None
        raise


def _if_present(path: Path) -> Path | None:
    return path if path.is_file() else None

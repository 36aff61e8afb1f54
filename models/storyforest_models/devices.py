"""Choosing between the CPU and a GPU, and recognising a GPU that has failed. Importing it needs no torch."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from warnings import catch_warnings

from storyforest_models import ModelError, StoryForestError
from storyforest_models.memory import lack_of_memory, naming_lack_of_memory

_FROM_THE_GPU = re.compile(r"CUDA (?:driver )?error|cuDNN error|CUBLAS_STATUS_|CUDNN_STATUS_")

log = logging.getLogger("storyforest")


class GpuFailed(StoryForestError):
    """After most such faults, no call to the GPU works until the process is started again."""


def choose_device(device: str) -> str:
    """Either "cpu" or "cuda". `auto` takes a GPU only if torch can really compute on it."""
    if device == "cpu":
        return device
    import torch

    if not torch.cuda.is_available():
        if device == "cuda":
            raise ModelError("torch finds no CUDA device on this machine. Use --device cpu.")
        return "cpu"
    try:
        # torch also lists cards that it has no code for, such as a V100, and warns at length about them.
        with naming_lack_of_memory(), catch_warnings(action="ignore"):
            torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        problem = f"torch {torch.__version__} cannot use this machine's GPU ({_first_line(error)})."
        if device == "cuda":
            raise ModelError(
                f"{problem} Install a torch that is built for it, or use --device cpu."
            ) from error
        log.warning("%s The CPU is used.", problem)
        return "cpu"
    return "cuda"


def fault_of_machine(error: BaseException) -> StoryForestError | None:
    """The error to report, if this one means that memory has run out or that the GPU has failed."""
    if lack := lack_of_memory(error):
        return lack
    if isinstance(error, RuntimeError) and _FROM_THE_GPU.search(str(error)):
        return GpuFailed(
            f"The GPU has failed ({_first_line(error)}). No article is lost: start again, and if it goes on "
            "failing, check it with nvidia-smi or pass --device cpu."
        )
    return None


@contextmanager
def naming_faults_of_machine() -> Iterator[None]:
    """Raises OutOfMemory or GpuFailed in place of whatever a library raises for them."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError) as error:
        if fault := fault_of_machine(error):
            raise fault from error
        raise


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]

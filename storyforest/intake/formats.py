"""Which reader a source needs."""

from storyforest.intake.jsons import read_json
from storyforest.intake.source import Source
from storyforest.intake.survey import Reader

SUFFIXES = frozenset(("", ".json", ".jsonl", ".ndjson"))


def suffix_for(media_type: str) -> str:
    return ".jsonl" if "ndjson" in media_type else ""


def format_of(source: Source) -> tuple[str, Reader | None]:
    return "JSON", read_json

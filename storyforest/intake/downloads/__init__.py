"""What news databases let one download: many articles in one document, which is split line by line."""

from collections.abc import Callable, Iterable, Iterator

from storyforest.intake.downloads import factiva, nexis, proquest
from storyforest.intake.downloads.blocks import Row

Splitter = Callable[[Iterable[str]], Iterator[Row]]


def splitter_for(lines: Iterable[str]) -> Splitter | None:
    """The function that splits this document into articles, or None if it is no known database's download."""
    codes: set[str] = set()
    cover_signs: set[str | None] = set()
    above = ""
    for line in map(str.strip, lines):
        if coded := factiva.CODED.match(line):
            codes.add(coded[1])
        if "HD" in codes and len(codes & {"PD", "SN", "LP", "TD", "AN"}) > 1:
            return factiva.split_coded
        if factiva.ACCESSION.fullmatch(line):
            return factiva.split
        if nexis.END.fullmatch(line):
            return nexis.split
        # ProQuest too writes "Dokument 1 von 9", but under a rule.
        if nexis.START.fullmatch(line) and not (
            proquest.COUNT.fullmatch(line) and proquest.RULE.match(above)
        ):
            return nexis.split_classic
        if proquest.ID.fullmatch(line):
            return proquest.split
        if sign := nexis.COVER.match(line):
            cover_signs.add(sign.lastgroup)
        above = line or above
    return _no_articles if len(cover_signs) > 1 else None


def _no_articles(lines: Iterable[str]) -> Iterator[Row]:
    """For the list of documents that Nexis adds to a download of separate files."""
    return iter(())

"""What is kept of an article to tell its later versions from other news with the same id."""

from msgspec import Struct


class Fingerprint(Struct, array_like=True, frozen=True):
    """Hashes alone, so that it can outlive a withdrawn text. Zero stands for a field that was not given."""

    content: int
    title: int
    lead: int
    page: int
    publisher: int
    guid: int
    time: int
    title_words: list[int]
    lead_words: list[int]
    lead_pairs: list[int]
    version: int  # A wire's count of the versions.
    is_revision: bool  # Its sender says that it has been revised.

    @property
    def words(self) -> list[int]:
        return list({*self.title_words, *self.lead_words})

    @property
    def clues(self) -> list[str]:
        """A version has at least one of these in common with the version before it."""
        names = ("content", "title", "lead", "page", "time")
        return [f"{name}={value}" for name in names if (value := getattr(self, name))]

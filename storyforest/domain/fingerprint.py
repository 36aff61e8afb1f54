"""What is kept of an article to tell its later versions from other news with the same id."""

from msgspec import Struct


class Fingerprint(Struct, array_like=True, frozen=True):
    """Hashes of an article's fields. It holds no text, so it can be kept after a withdrawal.

    Zero stands for a field that was not given. `engine.fingerprints` makes and compares these.
    """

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
        """Keys to look up its other versions by: two successive versions share at least one."""
        names = ("content", "title", "lead", "page", "time")
        return [f"{name}={value}" for name in names if (value := getattr(self, name))]

"""What a search remembers of the stories and events that it has called about."""

from storyforest.domain.records import DAY
from storyforest.store.contract import Store

CALLED = b"sent"  # It has a call of its own.
KNOWN = b"merged"  # It needs none: another call told of it, or of something that has merged into it.
PARTED = b"parted"  # A story that has taken articles from a marked one.
_WEAKEST_FIRST = (None, PARTED, KNOWN, CALLED)
_REMEMBERED_SECONDS = 365 * DAY


class Marks:
    """One search's marks, each a note under the id of what it is about."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self.prefix = store, prefix

    def of(self, subject: str) -> bytes | None:
        return self._store.note(self.prefix + subject)

    def put(self, subject: str, mark: bytes) -> None:
        """Nothing is done if it has this mark, or a stronger one."""
        weaker = _WEAKEST_FIRST[: _WEAKEST_FIRST.index(mark)]
        if self.of(subject) in weaker:  # Reading takes no lock.
            self._store.put_note(self.prefix + subject, mark, _REMEMBERED_SECONDS, only_if=weaker)

    def renew(self, subject: str) -> None:
        """Remember its mark for another year."""
        if mark := self.of(subject):
            self._store.put_note(self.prefix + subject, mark, _REMEMBERED_SECONDS, only_if=[mark])

    def erase(self, subject: str) -> None:
        self._store.put_note(self.prefix + subject, None)

    def pass_on(self, source: str, heir: str, mark: bytes) -> None:
        """Give the heir this mark if the source has any, but never a stronger one than the source's."""
        if had := self.of(source):
            self.put(heir, min(had, mark, key=_WEAKEST_FIRST.index))

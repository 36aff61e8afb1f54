"""The changes that bring a forest's records from format 1 to the present one."""

from storyforest.store.base import Store


def upgrade_forest(store: Store) -> None:
    """Called for each forest of a format 1 store, when the store is opened.

    Nobody else reads or writes the forest meanwhile, and commits are let into a full store. It must use
    `store` from the calling thread alone. If the process is killed, it is called again on whatever it had
    committed, so each step must be safe to repeat. It lets StaleWriter pass: another process has taken over.
    """

"""Dropping a forest and purging a publisher, from the store to the search index. For the commands and Python.

Each is safe to run again, and so to finish one that was cut off.
"""

from collections.abc import Callable
from functools import partial

from storyforest.domain.corrections import Undo
from storyforest.domain.errors import NotFound
from storyforest.domain.messages import Corrected
from storyforest.engine import purge as purging
from storyforest.engine.drop import drop_forest
from storyforest.engine.engine import Engine
from storyforest.engine.rejections import forget_rejections, kept_in
from storyforest.store.contract import Store
from storyforest.store.forest_notes import notes_of, remove_notes
from storyforest.store.tables import Tables
from storyforest.views.forests import Removal, to_drop, to_purge
from storyforest.views.search.upkeep import tend_index


def drop(store: Store, yes: bool) -> Removal:
    """Remove the store's forest wholly. Without `yes`, only say what would go. Raises NotFound."""
    head = store.head()
    has_notes = kept_in(store) or notes_of(store, ["search"])  # Neither needs an article.
    if not (head.revision or has_notes or (yes and head.epoch)):  # With an epoch, a drop may be unfinished.
        raise NotFound(f"{store.address} has no forest {store.forest!r}.")
    removal = to_drop(store)
    if not yes:
        return removal
    drop_forest(store)
    remove_notes(store)
    forget_rejections(store)
    return _finished(store, removal)


def purge(
    store: Store,
    source: str,
    yes: bool,
    new_engine: Callable[[], Engine],
    advance: Callable[[int], None] = lambda _: None,
) -> Removal:
    """Block a publisher and remove its articles. Without `yes`, only say what would go. Raises NotFound."""
    key = purging.key_to_purge(Tables(store), source)
    removal = to_purge(store, key, source)
    if not yes:
        return removal
    name, removed = removal.publisher or source, 0
    for count in purging.purge(new_engine(), key, name):
        removed += count
        advance(count)
    forget_rejections(store, partial(purging.is_rejection_of, Tables(store), key, name))
    return _finished(store, removal.model_copy(update={"articles": removed}))


def unblock(engine: Engine, source: str) -> None:
    """Undo every block on a publisher. Raises NotFound if there is none."""
    tables = Tables(engine.store)
    if not (blocks := purging.blocks_on(tables, tables.rules.key_meant(source))):
        raise NotFound(f"The forest {engine.store.forest!r} does not block {source!r}.")
    for rule in blocks:
        engine.correct(Corrected.of(engine.store.forest, Undo(action="undo", correction=rule.correction)))


def _finished(store: Store, removal: Removal) -> Removal:
    tend_index(store, at_once=True)
    return removal.model_copy(update={"done": True, "warnings": store.scrub()})

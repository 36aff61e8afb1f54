"""Editors' corrections. Each leaves decisions, which clustering obeys, and a trace, by which it is undone.

`make` is the way in. `checks` refuses what cannot be done, `edits` makes a correction, `traces` records what
it changed, and `reversal` undoes it.
"""

import time

from storyforest.domain.corrections import Correction, PublisherEdit, Undo
from storyforest.domain.messages import Corrected
from storyforest.domain.publisher_rules import PublisherRule
from storyforest.domain.records import Applied
from storyforest.domain.trace import Trace
from storyforest.engine import publishers
from storyforest.engine.corrections.checks import check
from storyforest.engine.corrections.edits import Edit
from storyforest.engine.corrections.reversal import Reversal
from storyforest.engine.corrections.traces import trace_of
from storyforest.engine.models import check_finished
from storyforest.engine.steps import Clusterer
from storyforest.store.contract import Store
from storyforest.store.tables import Tables


def vet(store: Store, correction: Correction) -> None:
    """Raise the error that `Engine.correct` would raise now, and write nothing."""
    check(Tables(store), correction)


def make(clusterer: Clusterer, message: Corrected) -> Applied:
    """Make and record a correction.

    Its trace is read from the commit's changes, so those must hold no others.
    """
    tables, correction = clusterer.tables, message.body
    check_finished(tables)
    check(tables, correction)
    if isinstance(correction, Undo):
        story, event = Reversal(clusterer, correction.correction).make(message.id)
    elif isinstance(correction, PublisherEdit):
        story, event = "", None
        rule = PublisherRule(message.id, correction.source, getattr(correction, "publisher", ""))
        publishers.set_rules(tables, clusterer.window, [*tables.rules.rules, rule])
        tables.traces.put(message.id, Trace())
    else:
        story, event = Edit(clusterer, message.id).make(correction)
        tables.traces.put(message.id, trace_of(tables, message.id))
    made = Applied(
        correction.model_dump_json(),
        story,
        event,
        number=tables.next_number("corrections"),
        time=int(time.time()),
        stories=sorted({story, *tables.stories.changes()} - {""}),
    )
    tables.corrections.put(message.id, made)
    return made

from contextlib import closing

from typer.testing import CliRunner

from storyforest.engine.stores import open_store
from storyforest.shells.cli import app
from storyforest.store.copies import snapshot


def opened(location, forest="default"):
    return closing(open_store(str(location), forest))


def command(*arguments, status=0):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


def contents(store):
    """All that a forest holds, but for its epoch."""
    records, rows, log = {}, set(), []
    with snapshot(store) as still:
        for piece in still.dump():
            records |= {(kind, key): raw for kind, some in piece.records.items() for key, raw in some.items()}
            rows |= {(index, member) for index, members in piece.indexes.items() for member in members}
            log += piece.log
    return records, rows, log, piece.head.revision, piece.head.seq

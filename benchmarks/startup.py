"""What a short command costs from its start to its exit, in CPU time, which a busy machine disturbs least."""

import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from statistics import median
from tempfile import TemporaryDirectory

from tests.commands import BIN
from tests.news import SAMPLE, read_jsonl, write_jsonl

FIRST_RELEASE = "1c13de1"
_ROOT = Path(__file__).parent.parent
_INGEST_RUNS = {"fast": 3, "standard": 1}
_READING_RUNS = 9


def of_short_commands():
    with TemporaryDirectory() as folder:
        list_of_stories(Path(folder))
        for profile in _INGEST_RUNS:
            one_article(Path(folder), profile)


def list_of_stories(folder):
    """The runs take turns, so that both meet the same load."""
    stories = [BIN / "storyforest", "stories", "--store", folder / "sample.db"]
    _seconds([BIN / "storyforest", "ingest", SAMPLE, "--profile", "fast", *stories[2:]])
    _seconds(stories)
    runs = [(_seconds([sys.executable, "-c", "pass"]), _seconds(stories)) for _ in range(_READING_RUNS)]
    bare, listing = map(median, zip(*runs, strict=True))
    print(f"stories {listing * 1000:.0f} ms: {listing / bare:.1f} bare starts of Python (aim: 20)")


def one_article(folder, profile):
    """Into a new store, beside the first release, which is taken from git."""
    old = _first_release(folder / "old")
    article, stores = write_jsonl(folder / "one.jsonl", read_jsonl(SAMPLE)[:1]), count()
    path = os.pathsep.join(map(str, (old, old / "models")))

    def ingest(*program, **variables):
        store = folder / f"{profile}-{next(stores)}.db"
        return _seconds([*program, "ingest", article, "--profile", profile, "--store", store], **variables)

    ingest(BIN / "storyforest")  # The first run after an install compiles.
    runs = [
        (
            ingest(sys.executable, "-Pc", "from storyforest.cli import main; main()", PYTHONPATH=path),
            ingest(BIN / "storyforest"),
        )
        for _ in range(_INGEST_RUNS[profile])
    ]
    before, now = map(median, zip(*runs, strict=True))
    print(
        f"ingest, {profile} {now:.2f} s: {now / before:.2f} of the first release's {before:.2f} s (aim: 0.33)"
    )


def _first_release(folder):
    if not folder.exists():
        folder.mkdir()
        archive = subprocess.check_output(
            ["git", "archive", FIRST_RELEASE, "storyforest", "models"], cwd=_ROOT
        )
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def _seconds(command, **variables):
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables  # As an installed program has it.
    before = getrusage(RUSAGE_CHILDREN)
    subprocess.run(command, env=variables, capture_output=True, check=True)
    after = getrusage(RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

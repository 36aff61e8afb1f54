"""How reading grows with the size of a file, in each format."""

import subprocess
import sys
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.data import DATA
from tests.intake.samples import WRITERS, saved
from tests.news import read_jsonl

ARTICLES = 2000
FILES = "news.jsonl array.json response.json news.csv news.csv.gz news.xlsx news.parquet feed.rss feed.json "
FILES += "factiva_with_codes.html factiva.rtf nexis_uni.docx"
# In a process of its own, after a small file of the format has paid for the imports.
_READ = """
import sys, time
from storyforest.intake.files import read_files
from storyforest.pipeline import receive_all
for path in sys.argv[1:]:
    start = time.process_time()
    count = sum(1 for _ in receive_all(read_files([path]), "default", lambda *_: None, lambda *_: None))
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(count, time.process_time() - start, int(peak) / 1024)
"""


def ten_times_larger():
    """CPU time and peak memory from a file to valid articles, for N and for ten times the same N."""
    rows = [
        {
            "title": " ".join(row["title"].split()),
            "text": "".join(filter(str.isprintable, row["text"].replace("\n", " "))),
            "published_at": datetime.fromisoformat(row["published_at"]),
            "source": "Reuters",
        }
        for row in read_jsonl(DATA / "streams" / "reuters.all.jsonl.gz")
        if row["title"] and row["text"]
    ][:ARTICLES]
    print(f"{'file':24} {'read':>6} {'a second':>9} {'time':>6} {'MB':>5} {'memory':>7}")
    for name in FILES.split():
        (_, seconds, memory), (count, longer, more) = (_read(name, rows * times) for times in (1, 10))
        ratios = f"{longer / seconds:5.1f}x {more:5.0f} {more / memory:6.2f}x"
        print(f"{name:24} {count:6.0f} {count / longer:9.0f} {ratios}")


def _read(name, rows):
    rows = [row | {"url": f"https://news.example/{number}"} for number, row in enumerate(rows)]
    with TemporaryDirectory() as folder:
        paths = [saved(Path(folder), f"{len(part)}{name}", WRITERS[name](part)) for part in (rows[:2], rows)]
        return map(float, subprocess.check_output([sys.executable, "-c", _READ, *paths]).split())

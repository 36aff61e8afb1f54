import gzip
import json
import subprocess
import sys
from random import Random

import pytest

from storyforest.intake import jsons
from storyforest.intake.validation import receive
from tests.intake import samples
from tests.intake.samples import NEWS, WRITERS, essence, read, saved
from tests.news import NOW

MEGABYTE = 1 << 20
# The data segment is capped well below what the files unpack to.
CAPPED = """
import resource, sys
from storyforest.intake.files import read_files
from storyforest.intake.validation import receive_all
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + (100 << 20),) * 2)
list(receive_all(read_files(sys.argv[1:]), "default", lambda *fault: print(*fault, sep="\\t"), print))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is measured in /proc")
def test_past_a_limit_a_file_is_refused_under_a_memory_cap(tmp_path):
    filler = gzip.compress(b"a" * MEGABYTE)
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    causes = {
        "bomb.jsonl.gz": (filler * 5000, "unpacks past the limit"),
        "bomb.xlsx": (samples.zipped({"xl/workbook.xml": bytes(110 * MEGABYTE)}), "unpacks past the limit"),
        "deep.json": ("[" * MEGABYTE, "nested too deeply"),
        "deep.jsonl": ('{"title": "a", "x":' * 100_000, "nested too deeply"),
        "laughs.docx": (samples.zipped({"word/document.xml": f"<!DOCTYPE d [{laughs}]><t>&e12;</t>"}), "DTD"),
        "nested.zip": (samples.zipped({"inner.zip": samples.zipped({"a.txt": "a"})}), "inside an archive"),
    } | {
        f"long{suffix}.gz": (gzip.compress(start.encode()) + filler * 90, "than")
        for suffix, start in {
            ".jsonl": '{"title": "',
            ".json": '[{"title": "',
            ".csv": 'title,text\na,"',
            ".rss": "<rss><channel><item><title>",
            ".txt": "Dam\n",
            ".html": "<html><p>",
            ".rtf": "{\\rtf1 ",
        }.items()
    }
    for name, (content, _) in causes.items():
        saved(tmp_path, name, content)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *causes], cwd=tmp_path, capture_output=True, text=True
    )
    said = done.stdout.splitlines()
    assert len(said) == len(causes), done.stdout + done.stderr
    for line, (name, (_, cause)) in zip(said, causes.items(), strict=True):
        assert line.startswith(name) and cause in line and "MemoryError" not in line


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_articles_or_faults_and_what_it_gives_can_be_sent_on(name):
    random = Random(name)
    whole = WRITERS[name](NEWS)
    whole = whole if isinstance(whole, bytes) else whole.encode()
    for _ in range(25):
        damaged = bytearray(whole)
        for _ in range(random.randint(1, 4)):
            at, other = random.randrange(len(damaged)), random.randrange(len(damaged))
            piece = random.choice([b"", b"\n", b'"', b"<", b"\xff", b"{", whole[other : other + 40]])
            damaged[at : at + random.choice([0, 1, 30])] = piece
        articles, faults = read(bytes(damaged), content_type="text/plain")
        assert articles or faults
        # Only a library may fail in a way of its own.
        assert not any(
            kind in fault for fault in faults for kind in ("IndexError", "UnboundLocal", "StopIter")
        )
        for article in articles:
            assert receive(article.model_dump_json().encode(), "default", NOW).article == article


def test_a_json_document_reads_the_same_wherever_its_buffer_ends(monkeypatch):
    random = Random(0)
    for _ in range(200):
        monkeypatch.setattr(jsons, "MAX_RECORD", random.randint(400, 900))
        rows = [random.choice(NEWS) | {"n": random.random()} for _ in range(random.randint(1, 12))]
        document = random.choice(
            [rows, {"total": 12345, "articles": rows, "next": [1]}, {"response": {"docs": rows}}]
        )
        articles, faults = read(json.dumps(document, default=str, indent=1, ensure_ascii=False).encode())
        assert (essence(articles), faults) == (essence(rows), [])

import gzip
import json
from itertools import islice
from random import Random

import pytest

from tests.news import analyse, feed
from tests.scan import compare_with_a_scan, dead_keyword_links


@pytest.mark.parametrize("stream", ["reuters", "dtels"])
def test_fifty_generated_searches_find_what_a_plain_scan_finds(data, store, fast, stream):
    with gzip.open(data / "streams" / f"{stream}.all.jsonl.gz", "rt", encoding="utf-8") as lines:
        feed(fast.engine(store), analyse(fast, list(map(json.loads, islice(lines, 200)))))
    results = list(compare_with_a_scan(store, Random(1)))
    assert [(filters, wrong) for filters, _, wrong in results if wrong] == []
    assert sum(0 < found < 200 for _, found, _ in results) >= 35
    assert list(dead_keyword_links(store, 40)) == []

"""The work that is done on a whole batch, or on bytes, gives what the plain way gives."""

import random
import re
import zlib

from storyforest.analysis.gazetteer import TABLE_FILE, PlaceTable
from storyforest.analysis.passages import hash_clauses
from storyforest.analysis.terms import normalise, read_terms
from storyforest.analysis.tolls import _FORMS, find_tolls
from storyforest.training.gazetteer import build_table
from storyforest_models.fast.lexicon import Words
from tests.news import SAMPLE, analyse, read_jsonl

_HAN = "\u3400-\u4dbf\u4e00-\u9fff"


def scribbles(letters, count=300):
    draw = random.Random(0)
    return ["".join(draw.choices(letters, k=draw.randrange(30))) for _ in range(count)]


def test_the_lexicons_words_are_runs_of_letters_and_pairs_of_chinese_characters():
    texts = scribbles("aZ3 _-\n\0éİ²洪水㐀、😀")
    word = re.compile(rf"(?=([{_HAN}]{{2}}|[^\W_{_HAN}]+))(?:[{_HAN}]|\1)")
    expected = [(row, it.start(), it[1]) for row, text in enumerate(texts) for it in word.finditer(text)]
    words = Words.of(texts)
    assert list(zip(words.owners.tolist(), words.starts, words.written, strict=True)) == expected
    assert Words.of([]).written == []


def test_an_ascii_text_has_the_terms_that_it_has_beside_another_character():
    for text in scribbles("abZU39 ._-,'"):
        assert read_terms("", text, "en") == read_terms("", f"{text} ¶", "en")


def test_a_clauses_hash_is_of_its_letters_alone():
    for clause in scribbles("aZ3 _-\n\x7fé洪、—"):
        letters = re.sub(r"\W", "", normalise(clause).casefold()).encode()
        assert hash_clauses([clause]) == [zlib.crc32(letters) & ~0xFF | len(letters)]


def test_every_wording_of_a_toll_has_a_cue():
    wordings = {
        "dead": "3 dead|3 died|3 die|3 slain|3 deaths|3 fatalities|it kills 3|"
        "3人遇难|3人身亡|3人丧生|3人罹难|3死",
        "injured": "3 injured|3 wounded|3 hurt|injuring 3|3人受伤|3伤",
        "missing": "3 missing|3 unaccounted for|3人失踪|3人失联|3人下落不明",
    }
    assert wordings.keys() == _FORMS.keys()
    for kind, texts in wordings.items():
        for text in texts.split("|"):
            assert find_tolls("", text) == {kind: 3}, text


def test_an_analysis_does_not_depend_on_its_batch(fast):
    rows = read_jsonl(SAMPLE)[::4]
    together = {message.id: message.body.analysis for message in analyse(fast, rows)}
    assert together == {row["id"]: analyse(fast, [row])[0].body.analysis for row in rows}


def test_the_shipped_gazetteer_is_what_its_recipe_makes():
    is_current = PlaceTable.load(TABLE_FILE) == build_table()
    assert is_current, "Run `python -m storyforest.training.gazetteer`."

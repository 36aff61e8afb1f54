from functools import partial
from random import Random

import numpy as np
import pytest

from storyforest.analysis.lang.detection import detect_language
from storyforest.analysis.lang.languages import LANGUAGES
from storyforest.analysis.terms import NAME, NUMBER, read_terms, search_words
from storyforest.engine.models import load_background
from storyforest.training.clustering import encode
from storyforest_models.background.centres import read_leads, with_language_centres
from storyforest_models.fast.reader import LexiconReader
from tests.data import CASES
from tests.news import read_jsonl, received

LEADS = read_leads()
SPANISH = (
    "El agua cubre las calles del pueblo tras varios días de lluvia, y los vecinos han dejado sus casas."
)
ENGLISH = "Water covers the streets of the town after several days of rain, and people have left their homes."


@pytest.fixture(scope="module")
def analyse(fast):
    analyser = fast.analyser
    return lambda *rows: analyser.analyse(list(map(received, rows)))


def keys(text, lang, flag=None):
    return {key for key, term in read_terms("", text, lang)[1].items() if flag is None or term.flags & flag}


def test_short_items_get_their_own_language(analyse):
    analyses = analyse(*read_jsonl(CASES / "short-items-language.jsonl"))
    assert [analysis.lang for analysis in analyses] == ["de", "fr", "zh", "en"]


@pytest.mark.parametrize(
    ("text", "stated", "lang"),
    [
        ("Dam fails", None, "en"),
        ("HUMANOID ROBOT EXHIBIT OPENS IN TOKYO", None, "en"),
        ("Beyoncé cancels São Paulo show", None, "en"),
        ("Xi Jinping (习近平) visits", None, "en"),
        ("SpaceX星际飞船试飞再次爆炸", None, "zh"),
        ("Плотина разрушена после недели дождей", None, "ru"),
        ("東京で地震がありました", None, "ja"),
        ("La policía cierra el puerto de Vigo", None, "es"),
        ("2025 🙂", None, "und"),
        ("Barrage rompu", "fr", "fr"),
        ("Barragem rompe", "pt_BR", "pt"),
        ("Demning brast", "nb-NO", "no"),
        ("Apple iPhone Pro Max 发布", "zh-CN", "zh"),
        ("首相辞任表明", "ja", "ja"),
        ("青川县发生地震", "en", "zh"),
        ("Плотина разрушена", "en-US", "ru"),
        (SPANISH, "en", "es"),
        (ENGLISH, "es", "en"),
        (SPANISH, "gl", "gl"),
    ],
)
def test_a_stated_language_holds_unless_the_text_plainly_contradicts_it(text, stated, lang):
    assert detect_language(text, stated) == lang


@pytest.mark.parametrize("lang", LEADS)
def test_each_language_is_detected_has_terms_and_is_found_by_its_keywords(lang):
    assert len(LEADS[lang]) == len(LEADS["en"])
    assert detect_language(" ".join(LEADS[lang])) in (lang, *LANGUAGES[lang].confused_with)
    for lead in LEADS[lang]:
        found, terms = read_terms(*lead.split("\n"), lang)
        assert found == lang and len(terms) >= 5
        labels = [term.label for term in terms.values() if len(term.label) > 2 and not term.flags & NUMBER]
        assert [label for label in labels if not search_words(label) <= search_words(lead)] == []


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("es", "las inundaciones", "una inundación"),
        ("de", "die Häuser", "das Haus"),
        ("ru", "после наводнения", "наводнение"),
        ("tr", "İZMİR'de", "İzmir"),
        ("ar", "الزلزال", "زِلْزال"),
        ("hi", "भूकंपों", "भूकंप"),
        ("ko", "우크라이나에서 지진이", "우크라이나 지진"),
        ("ja", "工場で火災が", "火災の工場"),
        ("th", "โรงงานและตำรวจ", "ตำรวจในโรงงาน"),
    ],
)
def test_forms_of_a_word_are_one_term_and_stop_words_are_none(lang, one, other):
    assert keys(one, lang) == keys(other, lang) != set()


def test_marks_stay_in_words_and_kanji_stay_japanese():
    assert [term.label for term in read_terms("भूकंप", "", "hi")[1].values()] == ["भूकंप"]
    assert keys("東京の議会", "ja") == {"東京", "議会"}


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("de", "4.000 Häuser, Stärke 5,6"),
        ("fr", "4\u202f000 maisons, magnitude 5,6"),
        ("ar", "٤٬٠٠٠ منزل بقوة ٥٫٦"),
        ("hi", "४,००० घर, तीव्रता ५.६"),
        ("th", "บ้าน๔,๐๐๐หลัง ขนาด ๕.๖"),
    ],
)
def test_a_number_is_the_same_in_any_script(lang, text):
    assert keys(text, lang, NUMBER) == keys("4,000 homes, magnitude 5.6", "en", NUMBER)


def test_german_nouns_are_not_names(analyse):
    text = "Die Feuerwehr rettete in Dornfeld zwei Kinder. Am Abend dankte ihr Petra Lindqvist."
    (analysis,) = analyse({"title": "Brand zerstört Schule", "text": text})
    names = {word for word, flags in zip(analysis.keywords, analysis.flags, strict=True) if flags & NAME}
    assert names == {"Dornfeld", "Petra", "Lindqvist", "Petra Lindqvist"}


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("भूकंप", "नेपाल में भूकंप के झटके", "नेपाल में भूस्खलन"),
        ("지진", "포항에서 지진이 났다", "포항에서 화재가 났다"),
        ("ワクチン", "新しいワクチンを承認", "新しいルールを承認"),
        ("โรงงาน", "ไฟไหม้โรงงานกลางดึก", "ไฟไหม้ตลาดกลางดึก"),
        ("زلزال 12", "زِلْزال يقتل ١٢", "زلزال يقتل ١٣"),
        ("izmir", "İzmir'de yangın", "Bursa'da yangın"),
    ],
)
def test_a_search_finds_a_word_in_any_script(query, text, other):
    assert search_words(query) <= search_words(text)
    assert not search_words(query) <= search_words(other)


def test_another_language_has_no_frame(analyse):
    (analysis,) = analyse({"title": "Incendio en Vigo", "text": f"{SPANISH} «3 dead», tituló un diario."})
    assert analysis.lang == "es"
    assert not any(vars(analysis.account).values()) and not any(analysis.facts.values())


@pytest.mark.parametrize("lang", sorted(LEADS.keys() - {"en", "zh"}))
def test_fast_vectors_tell_a_shortened_report_from_other_news(lang, analyse):
    reports = [dict(zip(("title", "text"), lead.split("\n"), strict=True), lang=lang) for lead in LEADS[lang]]
    whole, short = (
        np.array([np.frombuffer(analysis.vector, "<f2") for analysis in analyse(*rows)], float)
        for rows in (reports, [{"title": report["text"], "lang": lang} for report in reports])
    )
    assert (short @ whole.T).argmax(1).tolist() == list(range(len(reports)))
    assert (whole @ whole.T)[np.triu_indices(len(whole), 1)].mean() < 0.15


@pytest.mark.parametrize("profile", ["standard", "fast"])
def test_each_language_with_leads_has_a_centre(profile):
    assert {f"{lang}.centre" for lang in LEADS} <= load_background(None, profile).arrays.keys()


def test_the_shipped_fast_centres_are_what_the_recipe_makes():
    shipped = load_background(None, "fast")
    made = with_language_centres(shipped, partial(encode, LexiconReader()))
    assert all(np.allclose(array, shipped.arrays[name], atol=1e-3) for name, array in made.arrays.items())


def test_any_mixture_of_characters_is_read():
    random = Random(0)
    pieces = [*"\0\x7f\x85\ufffe\u200c\u0301\u0640ーİ٣²' .,\n", *(leads[0][:9] for leads in LEADS.values())]
    for _ in range(500):
        text = "".join(random.choices(pieces, k=random.randrange(40)))
        lang, terms = read_terms(text[:20], text, random.choice([None, "xx", *LANGUAGES]))
        assert (len(lang) == 2 or lang == "und") and all(terms)
        assert "" not in search_words(text)

import numpy as np
import pytest

from storyforest.analysis.lead import lead_of, opening
from storyforest.analysis.terms import NAME, NUMBER, read_terms, search_words
from storyforest_models import ModelError
from storyforest_models.encoder import load_encoder
from tests.news import DAM, VOTE, received


def test_names_numbers_and_keywords(pipeline):
    (analysis,) = pipeline.analyser.analyse([received(DAM)])
    flags = dict(zip(analysis.terms, analysis.flags, strict=True))
    names = {term for term, flag in flags.items() if flag & NAME}
    assert {"harrow", "teller", "harrow valley", "maro"} <= names
    assert not names & {"dam", "tuesday", "flood"}
    assert {term for term, flag in flags.items() if flag & NUMBER} == {"4000", "3", "2"}
    assert {"Harrow", "dam"} <= set(analysis.keywords[:5])


def test_traditional_and_full_width_text_has_the_same_terms():
    assert read_terms("青川縣發生５．６級地震", "") == read_terms("青川县发生5.6级地震", "")


def test_search_words_match_across_inflection_and_segmentation():
    assert search_words("floods") <= search_words("FLOODING in the U.S.")
    assert search_words("青川") <= search_words("青川县发生地震")


def test_the_lead_drops_a_repeated_headline_and_an_opening_ends_at_a_sentence():
    assert lead_of("DAM FAILS", "DAM FAILS\nIt rained.") == "Dam Fails\nIt rained."
    assert opening("It rained in the U.S. Midwest. Then it stopped.", 10) == "It rained in the U.S. Midwest."


@pytest.mark.parametrize(
    "title", ["!!!", "the", "🙂", "\ufffd", "a" * 10_000], ids=lambda title: ascii(title[:5])
)
def test_an_article_without_terms_is_still_analysed(pipeline, title):
    (analysis,) = pipeline.analyser.analyse([received({"title": title})])
    assert analysis.terms == [] and analysis.vector


def test_a_vector_does_not_depend_on_the_rest_of_its_batch(pipeline):
    articles = [received({"title": "Short"}), received(DAM), received(VOTE)]
    together = pipeline.analyser.analyse(articles)
    for article, analysis in zip(articles, together, strict=True):
        (alone,) = pipeline.analyser.analyse([article])
        one, other = (np.frombuffer(each.vector, "<f2").astype(float) for each in (alone, analysis))
        assert one @ other > 0.998


def test_an_incomplete_encoder_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"lacks config\.json"):
        load_encoder(str(tmp_path))

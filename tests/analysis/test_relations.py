"""Facts from invented news, by the shipped weights; and what keeps a wrong one from being shown."""

import pytest

from storyforest.analysis.aliases import fullest_form, usual_name
from storyforest.analysis.mentions import Mention
from storyforest.analysis.relation_wordings import OBJECT, SUBJECT, WORDINGS
from storyforest.analysis.relations import OPENING_CHARACTERS, FactFinder
from storyforest.domain.article import Article
from storyforest_models.gcgcn import Relation, Support

TITLE = "Talks end"
SENTENCES = [
    "Norwegian Foreign Minister Ines Maro opened the talks in Bergen, Norway.",
    "Republican Senator Tom Ashby criticised Russia on Tuesday.",
    "Maro did not reply.",
]
TEXT = f"{TITLE}\nOSLO (Reuters) - {' '.join(SENTENCES)}"


@pytest.fixture(scope="module")
def finder(pipeline):
    return FactFinder(pipeline.analyser.reader)


def told(finder, text):
    [facts] = finder.find([Article(title=TITLE, text=text)])
    return {(fact.subject, fact.relation, fact.object): text[fact.start : fact.end] for fact in facts}


def test_each_fact_has_usual_names_and_its_sentence(finder):
    assert told(finder, TEXT) == {
        ("Ines Maro", "country of citizenship", "Norway"): SENTENCES[0],
        ("Bergen", "country", "Norway"): SENTENCES[0],
        ("Tom Ashby", "member of political party", "Republican Party"): SENTENCES[1],
    }


def test_a_pronoun_brings_the_sentence_before(finder):
    text = "Anna Lindqvist won the prize on Monday. She was born in Uppsala."
    assert told(finder, text) == {("Anna Lindqvist", "place of birth", "Uppsala"): text}


def test_odd_articles_have_no_facts_and_disturb_no_other(finder):
    late = "It rained all day. " * (OPENING_CHARACTERS // 10) + TEXT
    odd = ["", " \n", "?!", "\u200b", "x" * 800_000, "Oslo and " * 90_000, "四川省雅安市发生地震。", late]
    *others, last = finder.find([Article(title=TITLE, text=text) for text in (*odd, TEXT)])
    assert others == [[]] * len(odd)
    assert len(last) == 3
    assert finder.find([]) == []
    assert told(finder, "It is on Monday, or else on Friday.") == {}


def test_own_labels_need_confidence_and_a_sentence_but_no_wording(finder, monkeypatch):
    text = "Ines Maro sued Tom Ashby."
    support = Support((0, len(text)), ((0, 9), (15, 24)))

    class Extractor:
        def __init__(self, *relations):
            self.names, self.relations = {"sues": "sues", "sued by": "sued by"}, list(relations)

        def extract(self, documents, least):
            return [self.relations]

    def shown(*relations):
        monkeypatch.setattr(finder, "_extractor", Extractor(*relations))
        return list(told(finder, text))

    both_ways = Relation(1, "sued by", 0, 0.6, (support,)), Relation(0, "sues", 1, 0.9, (support,))
    assert shown(*both_ways) == [("Ines Maro", "sues", "Tom Ashby")]
    assert shown(Relation(0, "sues", 1, 0.3, (support,)), Relation(0, "sues", 1, 0.9, ())) == []


@pytest.mark.parametrize(
    ("label", "sentence", "fits"),
    [
        ("P35", "{s}'s President {o} spoke.", True),
        ("P35", "The former {s} President {o} spoke.", False),
        ("P35", "{s} Vice President {o} spoke.", False),
        ("P35", "After sanctions on {s}, President {o} spoke.", False),
        ("P6", "{o}, the prime minister of {s}, spoke.", True),
        ("P6", "{s} Foreign Minister {o} spoke.", False),
    ],
)
def test_a_wording_tells_an_office_from_nearness(label, sentence, fits):
    marked = sentence.format(s=SUBJECT, o=OBJECT)
    assert WORDINGS[label].fits(("Norway", "place"), ("Ines Maro", "person"), marked) == fits
    assert not WORDINGS[label].fits(("Acme", "organisation"), ("Ines Maro", "person"), marked)


@pytest.mark.parametrize(
    ("text", "merged", "kind", "name"),
    [
        ("Maro", "Ines Maro", "person", "Ines Maro"),
        ("Maro", "Maro", "person", ""),
        ("Ines Maro", "Ines Maro Jr.", "person", "Ines Maro"),
        ("U.S.", "U.S. Senate", "place", "United States"),
        ("the Netherlands", "the Netherlands", "place", "Netherlands"),
        ("Acme", "Acme Inc.", "organisation", "Acme Inc."),
        ("GOP", "GOP", "organisation", "Republican Party"),
        ("Calif.", "Calif.", "place", "California"),
        ("PA", "PA", "organisation", "PA"),
        ("BERGEN", "BERGEN", "place", "Bergen"),
        ("Port of", "Port of", "place", ""),
    ],
)
def test_names_take_one_form(text, merged, kind, name):
    assert usual_name(fullest_form(Mention("text", 0, len(text), text, kind, 1, merged)), kind) == name

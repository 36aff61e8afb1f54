from types import SimpleNamespace

from storyforest.domain.messages import Fact, Quote
from storyforest.views.facts import merged_facts
from storyforest_models.spans import ORGANISATION, PERSON


def chaired(event, body, person, confidence=0.5):
    fact = Fact(
        subject=body,
        subject_type=ORGANISATION,
        relation="chairperson",
        object=person,
        object_type=PERSON,
        confidence=confidence,
        sentence=Quote(text=f"{person} chairs the {body}.", article=event, source=None),
    )
    return SimpleNamespace(id=event, facts=[fact])


def test_short_names_merge_and_the_surest_sentence_stays():
    (fact,) = merged_facts(
        [
            chaired("a", "Flight Crew Union", "Dana Whitlock"),
            chaired("b", "Union", "Dana Whitlock", 0.9),
            chaired("c", "Flight Crew Union", "Whitlock"),
        ]
    )
    assert (fact.subject, fact.object, fact.events) == ("Flight Crew Union", "Dana Whitlock", ["a", "b", "c"])
    assert (fact.confidence, fact.sentence.article) == (0.9, "b")


def test_names_that_may_be_of_two_things_stay_apart():
    ties = [("Texas Senate", "Ann Lee"), ("Senate", "Bo Lee"), ("Senate", "Lee")]
    facts = merged_facts([chaired(str(number), *tie) for number, tie in enumerate(ties)])
    assert [(fact.subject, fact.object) for fact in facts] == ties

"""A story's facts: those of its events, with each said once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from storyforest.views import schemas
from storyforest_models.spans import ORGANISATION, PERSON


def merged_facts(events: Sequence[schemas.Event]) -> list[schemas.StoryFact]:
    """The events' facts, each once and with its surest sentence. Those found in most events come first."""
    found = [(event.id, fact) for event in events for fact in event.facts]
    facts = [fact for _, fact in found]
    names = _fullest_names(facts)
    names |= {short: names[full] for short, full in _shortened_organisations(facts)}
    groups: defaultdict[tuple[str, str, str], list[tuple[str, schemas.Fact]]] = defaultdict(list)
    for event, fact in found:
        groups[names[fact.subject], fact.relation, names[fact.object]].append((event, fact))
    merged = []
    for (subject, _, object), group in groups.items():
        surest = max((fact for _, fact in group), key=lambda fact: fact.confidence)
        fields = {"subject": subject, "object": object, "events": list(dict(group))}
        if subject != object:
            merged.append(schemas.StoryFact.model_validate(dict(surest) | fields))
    return sorted(merged, key=lambda fact: (-len(fact.events), -fact.confidence))


def _shortened_organisations(facts: Sequence[schemas.Fact]) -> Iterator[tuple[str, str]]:
    """The "Union" is the "Flight Crew Union" only if both have the same tie to the same person."""
    tied: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for fact in facts:
        ends = {fact.subject_type: fact.subject, fact.object_type: fact.object}
        if ends.keys() == {ORGANISATION, PERSON}:
            tied[fact.relation, ends[PERSON]].add(ends[ORGANISATION])
    for names in tied.values():
        for short in names:
            if len(fuller := [name for name in names if name.endswith(f" {short}")]) == 1:
                yield short, fuller[0]


def _fullest_names(facts: Sequence[schemas.Fact]) -> dict[str, str]:
    """One spelling of each name. A surname stands for the one person in the story who has it."""
    types = {f.subject: f.subject_type for f in facts} | {f.object: f.object_type for f in facts}
    spelling = {name.casefold(): name for name in sorted(types)}
    bearers: defaultdict[str, list[str]] = defaultdict(list)
    for key, name in spelling.items():
        if types[name] == PERSON and " " in key:
            bearers[key.rpartition(" ")[2]].append(name)
    return {
        name: full[0]
        if kind == PERSON and len(full := bearers[name.casefold()]) == 1
        else spelling[name.casefold()]
        for name, kind in types.items()
    }

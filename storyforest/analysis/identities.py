"""Which person or organisation a name stands for.

An id is made from the article alone, so every process gives the same one. It is the article's fullest form
of the name without titles and legal forms, or the listed name that it is a form of. A name that could stand
for several, such as a surname or "Finance Ministry", has no identity.
"""

import re
import string
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from storyforest.analysis import entity_names as tables
from storyforest.analysis.aliases import forms_in
from storyforest.analysis.gazetteer import LARGE_TOWN, gazetteer
from storyforest.analysis.place_candidates import listed_spelling
from storyforest.analysis.spellings import (
    beginnings,
    find_listed,
    is_chinese,
    ordinary_share,
    spelling,
    tokens_of,
)
from storyforest.analysis.wordlists import STOP_WORDS
from storyforest.domain.records import IndexedArticle
from storyforest_models.background import hash_terms
from storyforest_models.fast import LEXICON
from storyforest_models.fast.lexicon import Lexicon, rows_in
from storyforest_models.fast.reader import NAME_TYPES
from storyforest_models.spans import PERSON
from storyforest_models.weights import Arrays, find_weights

EntityType = Literal["person", "organisation"]

_TITLES, _LEGAL_FORMS = set(tables.TITLES.split()), set(tables.LEGAL_FORMS.split())
_INSTITUTION_WORDS, _SURNAMES = set(tables.INSTITUTION_WORDS.split()), set(tables.SURNAMES.split())
_DOUBTFUL = set(map(spelling, tables.DOUBTFUL.split()))
# Elsewhere an unknown word that stands alone is as likely to be a surname as a firm.
_NEWS_OF_FIRMS = ("business", "science")
_JOINTS = {"of", "the", "and", "for", "s"}
_LOOSE_ENDS = re.compile(r"^the |(?:['’]s?|[->,])+$")
_BETWEEN_HAN = re.compile(r"(?<=[\u3400-\u9fff]) | (?=[\u3400-\u9fff])")


def _any_of(table: str) -> str:
    return f"(?:{'|'.join(table.split())})"


_CHINESE_TITLE = re.compile(f".*{_any_of(tables.CHINESE_TITLES)}(?=..)|{_any_of(tables.CHINESE_TITLES)}$")
_CHINESE_LEGAL_FORM = re.compile("(?<=..)(?:股份)?有限(?:责任)?公司$")
_CHINESE_INSTITUTION = re.compile(f"..+{_any_of(tables.CHINESE_INSTITUTIONS)}")
_CHINESE_ANY_INSTITUTION = re.compile(
    f"{_any_of(tables.CHINESE_INSTITUTION_WORDS + tables.CHINESE_INSTITUTIONS)}+"
)
# "李某" is anyone called Li.
_CHINESE_PERSON = re.compile(
    f"[{''.join(tables.CHINESE_SURNAMES.split())}](?!女士|先生|老师|医生|小姐|姓)[^某]{{1,2}}"
)


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    name: str
    type: EntityType | None  # None where the name does not tell.


def entities_of(indexed: IndexedArticle) -> list[tuple[Entity, str]]:
    """The people and organisations that an article names, each with the name as it is written there."""
    written = " ".join([*indexed.account.participants, indexed.title, *indexed.keywords.values()])
    listed, found = _listed(), []
    for entity, span in _identified(indexed):
        name = _LOOSE_ENDS.sub("", span)
        start = written.casefold().find(name)
        as_written = written[start : start + len(name)] if start >= 0 else ""
        is_telling = (
            as_written.casefold() == name and not as_written.islower() and not indexed.title.isupper()
        )
        shown = listed.forms.get(_spelt(name)) or (as_written if is_telling else string.capwords(name))
        is_own_name = spelling(entity.name) == spelling(name) and _spelt(name) not in listed.entities
        found.append((replace(entity, name=shown) if is_own_name else entity, shown))
    return found


def entity_keys(indexed: IndexedArticle) -> list[str]:
    """The ids of the entities that an article is found and counted by."""
    return list(dict.fromkeys(entity.id for entity, _ in _identified(indexed)))


def entities_meant(value: str) -> list[str]:
    """The ids that a filter's value stands for. It is a name or an id."""
    entity = identify(value)
    return list(dict.fromkeys([*([entity.id] if entity else ()), id_of(spelling(value))]))


def listed_like(text: str) -> set[str]:
    """The ids of the listed entities with a name in which a word starts with this."""
    start = f" {spelling(text)}"
    return {entity.id for name, entity in _listed().entities.items() if start in f" {name}"}


def id_of(spelt: str) -> str:
    """Letters, digits and hyphens."""
    return _BETWEEN_HAN.sub("", spelt).replace(" ", "-")


@lru_cache(maxsize=50_000)
def identify(name: str) -> Entity | None:
    """The person or organisation that a name stands for, or None if that is unclear."""
    spelt = spelling(name)
    if listed := _listed().entities.get(spelt.removeprefix("the ")):
        return listed
    if _is_a_place(name):
        return None
    return (
        _chinese(name) if is_chinese(name) else _latin(spelt.removeprefix("the ").removesuffix(" s").split())
    )


def _identified(indexed: IndexedArticle) -> list[tuple[Entity, str]]:
    """The taggers miss many names in headlines, and take some for places, so both are searched too."""
    listed, tokens = _listed(), tokens_of(indexed.title)
    names = [
        *indexed.actors,
        *(it for it in indexed.places if _spelt(it) in listed.entities and _spelt(it) not in _DOUBTFUL),
    ]
    for start, end, name in find_listed(tokens, listed.entities, listed.begun):
        is_plain = name in _DOUBTFUL or tokens[start].islower() or (len(name) < 4 and name.isascii())
        if not is_plain and not any(name in _spelt(other) for other in names):
            names.append(_BETWEEN_HAN.sub("", " ".join(tokens[start:end])).casefold())
    may_be_firms = indexed.account.category in _NEWS_OF_FIRMS
    found = [
        (entity, name)
        for name in names
        if (entity := identify(name)) and (may_be_firms or entity.type or "-" in entity.id)
    ]
    # Beside "Malia Obama", "Obama" may be she.
    return [
        (entity, name)
        for entity, name in found
        if not any(other.endswith(name) and rival.id != entity.id for rival, other in found)
    ]


def _latin(words: list[str]) -> Entity | None:
    listed = _listed().entities
    bare = list(words)
    while bare and (bare[-1] in _LEGAL_FORMS or bare[-1] == "and"):
        bare.pop()
    if is_company := bare != words:
        titled = []
    else:
        titled = [
            at for at, word in enumerate(words[:-1]) if word in _TITLES and words[at + 1] not in _JOINTS
        ]
        titled = titled if _INSTITUTION_WORDS.isdisjoint(words[max(titled, default=0) + 1 :]) else []
        bare = words[max(titled, default=-1) + 1 :]
    spelt = " ".join(bare)
    if (entity := listed.get(spelt)) and not (titled and entity.type != PERSON):
        is_other = is_company and entity.type == PERSON  # The Trump Corporation is not he.
        is_spouse = titled and len(bare) == 1 and words[max(titled)] in ("mrs", "ms", "lady")
        if not is_other and not is_spouse:
            return entity
    if len(spelt) < 3 or bare[-1] in _JOINTS or bare[0] in _JOINTS:
        return None
    is_one_word = len(bare) == 1
    is_vague = all(map(_is_plain_word, bare)) or (is_one_word and (_is_personal(spelt) or spelt in listed))
    if is_company:
        return _entity(" ".join(words) if is_vague and is_one_word else spelt, "organisation")
    if is_vague or (is_one_word and (titled or len(spelt) < 4)):
        return None
    if not _INSTITUTION_WORDS.isdisjoint(bare):
        return _entity(spelt, "organisation")
    if _is_plain_word(bare[-1]):  # A headline's verb, taken for part of the name.
        return None
    is_person = titled or (len(bare) < 4 and _is_personal(bare[0]))
    return _entity(spelt, "person" if is_person else None)


def _chinese(name: str) -> Entity | None:
    spelt = id_of(spelling(name))
    short = _CHINESE_LEGAL_FORM.sub("", spelt)
    is_institution = short != spelt or bool(_CHINESE_INSTITUTION.fullmatch(spelt))
    bare = short.removesuffix("公司") if is_institution else _CHINESE_TITLE.sub("", spelt)
    if listed := _listed().entities.get(spelling(bare)):
        return listed
    if _CHINESE_ANY_INSTITUTION.fullmatch(short):
        return None
    if is_institution and len(spelt) > 3:
        return Entity(short, short, "organisation")
    if ("·" in name and len(bare) > 2) or _CHINESE_PERSON.fullmatch(bare):
        return Entity(bare, _CHINESE_TITLE.sub("", name), "person")
    return None


def _entity(spelt: str, type: EntityType | None) -> Entity:
    return Entity(id_of(spelt), string.capwords(spelt), type)


def _is_plain_word(word: str) -> bool:
    is_listed = word in _INSTITUTION_WORDS or word in _TITLES or word in STOP_WORDS
    return (
        is_listed or word.isdigit() or len(word) == 1 or (ordinary_share(word) > 0 and not _is_personal(word))
    )


def _is_personal(word: str) -> bool:
    """Whether it is a common surname, or was mostly part of people's names in the training news."""
    lexicon = _name_types()
    kind = lexicon["names"][rows_in(lexicon["words"], hash_terms([word]))[0]]
    return word in _SURNAMES or NAME_TYPES[kind] == PERSON


def _is_a_place(name: str) -> bool:
    """Many people and firms share their English name with some small town."""
    places = gazetteer().named.get(listed_spelling(name), ())
    return any(it.kind != "town" or it.population >= LARGE_TOWN or is_chinese(name) for it in places)


_spelt = lru_cache(maxsize=50_000)(spelling)


class _Listed:
    def __init__(self) -> None:
        self.entities: dict[str, Entity] = {}  # By spelling.
        self.forms: dict[str, str] = {}  # How each spelling is written.
        kinds: dict[EntityType, str] = {"person": tables.PEOPLE, "organisation": tables.ORGANISATIONS}
        for type, table in kinds.items():
            for names in forms_in(table):
                entity = Entity(id_of(spelling(names[0])), names[0], type)
                self.entities |= dict.fromkeys(map(spelling, names), entity)
                self.forms |= {spelling(name): name for name in names}
        self.begun = beginnings(self.entities)


_listed = cache(_Listed)


@cache
def _name_types() -> Arrays:
    arrays = Lexicon.load(find_weights(LEXICON, None)).arrays
    return {name: arrays[name] for name in ("words", "names")}

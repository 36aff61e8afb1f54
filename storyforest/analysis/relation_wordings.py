"""The relations of Wikidata that are shown, and how a sentence must be worded to support each.

GCGCN learns from an encyclopedia, where a person and a country in one sentence belong together. In news they
often do not, and its confidence cannot tell the two cases apart.
"""

import re
from dataclasses import dataclass

from storyforest.analysis.aliases import COUNTRIES
from storyforest_models.spans import ORGANISATION, OTHER, PERSON, PLACE

# They stand for the two mentions in the sentence that a wording is tried on.
SUBJECT, OBJECT = _S, _O = "\ue000", "\ue001"
_COUNTRY, _PARTY, _FORCE = "country", "party", "force"
_ARMED = re.compile(r"\b(?:Army|Navy|Marines?|Air Force|(?:Coast|National) Guard)\b")

_OWN = "(?:['’]s?)?"
_ROLE = (
    r"[A-Z][\w.-]*|of|presidential|vice|prime|foreign|defen[cs]e|health|deputy|acting|senior|chief|executive"
    r"|president|minister|senator|congress(?:wo)?man|governor|mayor|leader|nominee|candidate|incumbent"
    r"|official|director|spokes\w+|chair\w*|member|professor|reporter|correspondent|host|anchor|journalist"
    r"|lawmaker|citizen|national|veteran|general|officer|agent|player|coach|striker|student"
)
_TITLE = f"(?: (?:{_ROLE})){{1,4}}"
_FEW_WORDS = r"(?:,? [\w.'’-]+){0,4},?"


def _titled(person: str, body: str, title: str = f"(?:{_TITLE})?") -> str:
    """ "Acme's director Ines Maro", "Ines Maro, an Acme director", "Ines Maro, director of Acme"."""
    return (
        rf"(?<![Ff]ormer )(?<! to ){body}{_OWN}{title} {person}"
        rf"|{person}, (?:an? |the )?{body}{_OWN}{title}(?!\w)"
        rf"|{person},?(?: an?| the)?{title} (?:of|at) (?:the )?{body}"
    )


def _holding(titles: str) -> str:
    title = f" (?i:{titles})"
    present = f"(?<![Ff]ormer)(?<![Vv]ice){title}"
    return rf"{_titled(_O, _S, title)}|{present} (?:{_O} of {_S}|of (?:the )?{_S},? {_O})"


def _kin(words: str) -> str:
    return (
        rf"{_S}{_OWN} (?:{words}),? {_O}|{_O}, {_S}{_OWN} (?:{words})\b"
        rf"|{_O}(?:,| is| was)(?: the| a)? (?:{words}) of(?:{_TITLE})? {_S}"
    )


def _told(verbs: str) -> str:
    return rf"{_S}{_FEW_WORDS} (?:{verbs})(?: the)? {_O}"


_WITHIN = (
    rf"{_S}(?:,(?: [A-Z][\w-]+){{1,3}})?, {_O}(?!,? (?:and|or) )"
    rf"|{_S}(?:,| is)? in (?:the |central |(?:nor|sou|eas|wes)[\w-]+ )?{_O}(?!['’])"
    rf"|{_O}{_OWN}(?: \w+)? (?:city|town|village|state|province|region|island) of {_S}"
    rf"|{_O}['’]s(?: capital,?| central| (?:nor|sou|eas|wes)[\w-]+)? {_S}"
)


@dataclass(frozen=True)
class Wording:
    """The kinds of entity that a relation joins, and the pattern that its sentence must match."""

    subjects: set[str]
    objects: set[str]
    pattern: str

    def fits(self, subject: tuple[str, str], target: tuple[str, str], sentence: str) -> bool:
        """The entities are a name and a type each."""
        is_typed = _kind_of(*subject) in self.subjects and _kind_of(*target) in self.objects
        return is_typed and bool(re.search(self.pattern, sentence))


_PLACES = {PLACE, _COUNTRY}
# Of several that hold between two entities, the first is shown.
WORDINGS = {
    "P35": Wording({_COUNTRY}, {PERSON}, _holding("president|king|queen|emir")),
    "P6": Wording(_PLACES, {PERSON}, _holding(r"prime minister|premier|chancellor|mayor|governor|gov\.")),
    "P488": Wording({ORGANISATION, _PARTY}, {PERSON}, _holding("chair|chairman|chairwoman|president")),
    "P112": Wording({ORGANISATION}, {PERSON}, f"{_holding('(?:co-)?founder')}|{_told('founded by')}"),
    "P102": Wording({PERSON}, {_PARTY}, _titled(_S, _O)),
    "P54": Wording({PERSON}, {ORGANISATION}, f"{_titled(_S, _O)}|{_told('play(?:s|ed) for')}"),
    "P241": Wording({PERSON}, {_FORCE}, _titled(_S, _O)),
    "P108": Wording({PERSON}, {ORGANISATION}, f"{_titled(_S, _O)}|{_told('work(?:s|ed) (?:at|for)')}"),
    "P69": Wording({PERSON}, {ORGANISATION}, _told("(?:studied|student|junior|senior) at|graduated from")),
    "P27": Wording({PERSON}, {_COUNTRY}, _titled(_S, _O, _TITLE)),
    "P19": Wording({PERSON}, _PLACES, _told("born in")),
    "P20": Wording({PERSON}, _PLACES, _told("(?:died|killed) in")),
    "P26": Wording({PERSON}, {PERSON}, f"{_kin('wife|husband')}|{_told('married(?: to)?')}"),
    "P22": Wording({PERSON}, {PERSON}, _kin("father")),
    "P25": Wording({PERSON}, {PERSON}, _kin("mother")),
    "P40": Wording({PERSON}, {PERSON}, _kin("son|daughter")),
    "P3373": Wording({PERSON}, {PERSON}, _kin("brother|sister")),
    "P50": Wording({OTHER}, {PERSON}, rf"{_O}{_OWN}(?: new)? (?:book|novel|memoir),? .?{_S}|{_told('by')}"),
    "P749": Wording({ORGANISATION}, {ORGANISATION}, _told("(?:subsidiary|unit|division) of")),
    "P127": Wording({ORGANISATION}, {ORGANISATION, PERSON}, _told("owned by")),
    "P159": Wording({ORGANISATION}, {PLACE}, f"{_told('(?:based|headquartered) in')}|{_O}-based {_S}"),
    "P17": Wording({PLACE, ORGANISATION}, {_COUNTRY}, _WITHIN),
    "P131": Wording({PLACE, ORGANISATION}, {PLACE}, _WITHIN),
}
# What else a label speaks for, and whether with the two entities swapped. GCGCN mixes up the two heads.
ALSO = {
    "P6": [("P35", False)],
    "P35": [("P6", False)],
    "P150": [("P131", True), ("P17", True)],
    "P355": [("P749", True)],
    "P40": [("P22", True), ("P25", True)],
}


def _kind_of(name: str, kind: str) -> str:
    if kind != PERSON and name in COUNTRIES:
        return _COUNTRY
    if kind == ORGANISATION and _ARMED.search(name):
        return _FORCE
    return _PARTY if kind == ORGANISATION and "Party" in name.split() else kind

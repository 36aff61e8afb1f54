"""The counts of dead, injured and missing that an article states."""

import re

from storyforest.analysis.terms import normalise
from storyforest.analysis.wordlists import NUMBER_WORDS, read_number
from storyforest_models.lazy import lazy_pattern

_CHARACTERS = 1500

_ABOUT = r"(?:(?:at least|more than|over|about|around|nearly|some|up to|another) )?"
# Only a whole number: not the end of "twenty five", nor the start of "two hundred" or "3 a.m."
_NUMBER = (
    r"(?<![\w$.,:-])(?<!no )(?<!ty )(?<!dred )(?<!covid )"
    rf"(\d{{1,3}}(?:,\d{{3}}){{1,2}}|\d{{1,6}}|one|{'|'.join(NUMBER_WORDS)})"
    rf"(?![\w-]|[.,:]\d| (?:hundred|thousand|million|dozen|[ap]m|one|{'|'.join(NUMBER_WORDS)})\b)"
)
_PEOPLE = (
    r"(?:people|persons?|others?|more|men|man|women|woman|child|children|teens?|teenagers?|adults?|civilians?|"
    r"soldiers?|troops|officers?|policemen|workers?|miners?|passengers?|students?|residents?|firefighters?|"
    r"protesters?|militants?|villagers?|migrants?|patients?|victims?|crew)"
)
_ARE = (
    r"(?:(?:were|was|are|is|have|has|had|been|remains?|still|now|also|reported|confirmed|found|feared|"
    r"\w+ly) )"
)
# After a verb, a number may be a measure or an age: "killed three days ago", "hurt 2 pct".
_ENDS_AS_PEOPLE = (
    rf"(?= (?:[a-z]+ )?{_PEOPLE}\b| (?:and|in|at|on|as|after|when|during|near|including)\b|[,.;:](?!\d)|$)"
)
_DIGIT = "[一二两三四五六七八九]"
_CHINESE_NUMBER = (
    rf"(?<![\d.十百千万零数几无])(?<!没有)(?<!\d,)(?<!{_DIGIT})"
    rf"(\d{{1,3}},\d{{3}}|\d{{1,6}}|{_DIGIT}?十{_DIGIT}?|{_DIGIT})[余多]?"
)


def _forms(state: str, verb: str, toll: str, chinese: str, short: str) -> re.Pattern[str]:
    forms = (
        r"(?<!in )(?<!age )(?<!aged )(?<!man, )(?<!boy, )(?<!girl, )(?<!teen, )"
        rf"{_NUMBER} (?:(?:[a-z]+ )?{_PEOPLE} )?{_ARE}{{0,3}}(?:{state})\b",
        rf"\b(?:{verb}) {_ABOUT}{_NUMBER}{_ENDS_AS_PEOPLE}",
        rf"\b(?:{toll})\b[^.\n]{{0,60}}?"
        rf"\b(?:to|at|is|hits|reaches|reached|passes) {_ABOUT}{_NUMBER}",
        rf"{_CHINESE_NUMBER}(?:人|名[\u4e00-\u9fff]{{0,4}}?)(?:已经?|仍然?|不幸|当场|不同程度)?(?:{chinese})",
        rf"(?:{chinese})(?:者|人数|人员)?(?:已经?)?(?:[上升增加]{{1,2}}[至到]|达到?|为)?{_CHINESE_NUMBER}人(?!死|遇难|受伤|失)",
        rf"{_CHINESE_NUMBER}(?:{short})",
    )
    return lazy_pattern("|".join(forms), re.MULTILINE)


_FORMS = {
    "dead": _forms(
        "dead|killed|died|dies?|slain|shot dead|shot and killed|deaths|fatalities",
        "kills?|killed|killing",
        "death toll|number of dead",
        "死亡|遇难|身亡|丧生|罹难",
        "死",
    ),
    "injured": _forms(
        "injured|wounded|hurt",
        "injures?|injured|injuring|wounds?|wounded|wounding|hurts?",
        "number of injured",
        "受伤",
        "伤",
    ),
    "missing": _forms(
        "missing|unaccounted for", "(?!)", "number of missing", "失踪|失联|下落不明", "失踪|失联"
    ),
}
# Each form has one of these in it. Few texts do, and looking for them is far quicker than trying the forms.
_CUES = {
    "dead": ("dead", "death", "die", "kill", "slain", "fatal", "死", "难", "亡", "丧生"),
    "injured": ("injur", "wound", "hurt", "伤"),
    "missing": ("missing", "unaccounted", "失踪", "失联", "下落"),
}
_ANY_CUE = re.compile("|".join(cue for cues in _CUES.values() for cue in cues))


def find_tolls(title: str, text: str) -> dict[str, int]:
    """The first count of dead, of injured and of missing.

    Later ones are mostly of parts, or of other incidents.
    """
    opening = normalise(f"{title[:_CHARACTERS]}\n{text[:_CHARACTERS]}").lower().replace(".m.", "m")
    if not (kinds := dict.fromkeys(kind for kind, cues in _CUES.items() for cue in cues if cue in opening)):
        return {}
    lines = "\n".join(filter(_ANY_CUE.search, opening.split("\n")))
    matches = {kind: _FORMS[kind].search(lines) for kind in kinds}
    return {kind: read_number(match[match.lastindex or 0]) for kind, match in matches.items() if match}

"""The labels in a headline, which say where a report stands and not what happened.

A label at the start becomes spaces, so that offsets into the rest are still the title's own.
"""

import re

from storyforest.analysis.terms import search_words
from storyforest.analysis.wordlists import CALENDAR_WORDS


def _any_of(patterns: str) -> str:
    """Patterns that are set apart by commas, as one."""
    return f"(?:{'|'.join(pattern.strip() for pattern in patterns.split(','))})"


_SEPARATOR = re.compile(r"\s(?:[-–—·•»/]+|::)\s|\s?[|｜丨_]\s?|\s?[(（]|(?<=[^\x00-\x7f])[-—]+")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HOST = re.compile(r"(?:www\.)?([\w-]+)(?:\.[\w-]+)+")

_LIVE = _any_of(r"""
    (?:news\ )?live(?:[ -]?(?:updates?|blog|ticker|coverage|news)|\ latest)?, latest(?:\ updates|\ news)?,
    as\ it\ happened, news-?(?:blog|ticker), (?:en\ )?direct, en\ (?:directo|vivo), minuto\ a\ minuto,
    última\ hora, ao\ vivo, em\ direto, (?:in\ |la\ )?diretta, na\ żywo, canlı, онлайн, прямой\ эфир,
    مباشر, लाइव
""")
_LIVE_UNSPACED = "(?:直播|实时更新|實時更新|持续更新|持續更新|不斷更新|ライブ|随時更新|라이브)"
_NAME_WORD = r"[^\s:|]+"
# "Where to live:" and "Saturday Night Live:" are no live blogs.
_NOT_A_BLOG = r"(?<!\bto\ )(?<!\bwe\ )(?<!\bthey\ )(?<!\byou\ )(?<!night\ )(?<!xbox\ )(?<!\bgoes\ )"
_LIVE_START = re.compile(
    rf"""[+\s]*(?:
        (?P<subject>(?:{_NAME_WORD}\ ){{0,5}}?(?:\w+-)?){_NOT_A_BLOG}{_LIVE}
            (?:\ (?:zu[mr]?|aus|on)(?:\ {_NAME_WORD}){{1,4}}?)?(?:\ ?[:|]|\ [-–—+]+\ )
        | (?-i:LIVE|(?:EN\ )?DIRECT)\.\ | [\[(]{_LIVE}[\])]
        | 【\w{{0,8}}{_LIVE_UNSPACED}】| \[{_LIVE_UNSPACED}\] | \w{{0,8}}{_LIVE_UNSPACED}\ ?[:：|｜丨]
    )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_SUBJECT = re.compile(rf"{_NAME_WORD}(?: {_NAME_WORD}){{1,3}} ?:\s+")
_LIVE_END = re.compile(
    rf"(?:\ [-–—|]\ (?:{_NAME_WORD}\ ){{0,2}}?{_NOT_A_BLOG}|[:,]\ |\ [(\[]){_LIVE}[)\]!]?\s*$",
    re.IGNORECASE | re.VERBOSE,
)
_FIXTURE = re.compile(r"\bvs?\b", re.IGNORECASE)
_MIN_OWN_WORDS = 3

_COLUMN = _any_of(r"""
    in\ brief, briefs, briefly, briefing, digest, round-?up, bulletin, newsletter, headlines, top\ stories,
    news(?:\ (?:summary|updates?|flash|at\ a\ glance))?, blotter,
    (?:police|crime|court|fire)\ (?:log|beat|reports?),
    letters?\ to\ the\ editor, corrections?(?:\ and\ clarifications)?, obituaries, editorial, press\ release,
    en\ bref, brèves, faits\ divers, in\ kürze, kurz\ (?:notiert|gemeldet|und\ knapp), kurzmeldungen,
    polizeibericht, leserbriefe, en\ breve, breves, cartas\ al\ director, in\ breve, em\ resumo, kort\ nieuws,
    w\ skrócie, kısa\ kısa, коротко(?:\ о\ главном)?, новости, موجز\ الأخبار, संक्षिप्त\ (?:समाचार|खबरें)
""")
_SECTION = _any_of(r"""
    the, your, today['’]s, this\ week['’]s, daily, weekly, morning, evening, weekend, latest, breaking, top,
    other, local, regional, national, world, international, state, county, city, community, area, business,
    market, sports?, police, crime, news, day, week, nachrichten, noticias, notícias, notizie,
    l['’]actualité, le\ monde
""")
_COLUMN_UNSPACED = (
    "(?:今日|每日|一周|国内|国际|本地|财经|新闻|新聞)*"
    "(?:简讯|簡訊|简报|快讯|短讯|要闻|速览|早报|晚报|短信|단신)"
)
_DAY_OR_MONTH = "|".join(["may", *sorted(CALENDAR_WORDS)])
_DATE = rf"(?:\W|\d+(?:st|nd|rd|th|[年月日])?|\b(?:for|{_DAY_OR_MONTH})\b)*+"
_STANDING = re.compile(
    rf"{_DATE}(?:(?:{_SECTION}\ )*{_COLUMN}|{_COLUMN_UNSPACED}){_DATE}", re.IGNORECASE | re.VERBOSE
)
_MAX_STANDING_CHARACTERS = 80


def letters_of(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def without_publisher(title: str, source: str) -> str:
    """The title without the source's name at either end.

    "Dunmarsh Post" also matches dunmarshpost.example.
    """
    separators = list(_SEPARATOR.finditer(title)) if source else []
    if not separators:
        return title
    host = _HOST.fullmatch(source)
    names = {_name_key(source), _name_key(host[1] if host else source)} - {""}
    for separator in separators[-3:]:
        if _name_key(title[separator.end() :]) in names and title[: separator.start()].strip():
            return title[: separator.start()]
    first = separators[0]
    # A name before a bracket is the subject, as in a company's own release.
    if (
        _name_key(title[: first.start()]) in names
        and first[0][-1] not in "(（"
        and title[first.end() :].strip()
    ):
        return " " * first.end() + title[first.end() :]
    return title


def without_live_label(title: str) -> str:
    """The title without a live blog's name, such as "Gulf crisis live", which stays the same for days."""
    if (end := _LIVE_END.search(title)) and _can_stand_alone(title[: end.start()]):
        title = title[: end.start()]
    indent = len(title) - len(title.lstrip())
    if not (start := _LIVE_START.match(title, indent)) or _FIXTURE.search(start["subject"] or ""):
        return title  # The blog of a match is named for the happening itself.
    subject = None if start["subject"] else _SUBJECT.match(title, start.end())
    for label in filter(None, (subject, start)):
        if _can_stand_alone(title[label.end() :]):
            return " " * label.end() + title[label.end() :]
    return title


def is_standing(title: str) -> bool:
    """Whether it is only a column's name, such as "News in brief", with or without a date."""
    title = title.strip()
    return len(title) <= _MAX_STANDING_CHARACTERS and bool(_STANDING.fullmatch(title))


def _name_key(name: str) -> str:
    return letters_of(name).removeprefix("the")


def _can_stand_alone(headline: str) -> bool:
    return len(search_words(headline)) >= _MIN_OWN_WORDS

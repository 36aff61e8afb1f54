"""Expressions of time. Rules find them: the encyclopedia that the head learns from has no "last Tuesday"."""

from storyforest_models.lazy import lazy_pattern
from storyforest_models.spans import TIME, Span

_WEEKDAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b\.?)"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b"
_YEAR = r"(?:19|20)\d\d\b"
_PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
_PERIOD = r"(?:weekend|week|month|year|day|hour|minute)"
_ENGLISH_PART = "|".join(
    (
        rf"(?:(?:[Ll]ast|[Nn]ext|[Tt]his|[Ee]arly|[Ll]ate) )?{_WEEKDAY}(?: {_PART_OF_DAY})?\b",
        rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
        rf"{_DAY} {_MONTH}(?: {_YEAR})?",
        rf"{_MONTH},? {_YEAR}",
        r"\d{4}-\d\d-\d\d\b",
        r"[01]?\d(?::[0-5]\d)? ?(?:[ap]\.m\b\.?|[ap]m\b|[AP]\.?M\b)",
        rf"(?i:(?:yesterday|today|tomorrow)(?: {_PART_OF_DAY})?|tonight|overnight|midnight|noon)\b",
        rf"(?i:(?:last|next|this) (?:{_PART_OF_DAY}|weekend|week|month|year))\b",
        rf"(?i:(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten) {_PERIOD}s? ago)\b",
    )
)
# Trying every rule at every word is slow, so a word must first look like the start of a time.
_ENGLISH_START = (
    r"(?=[\dADEFJLMNOSTWY]|la|n[eo]|to[dmn]|th[ir]|two|ten|ye|ov|mi|early"
    r"|an? [wmydh]|one|f[io][vu]|s[ie][xv]|eig|nin)"
)
_ENGLISH = lazy_pattern(
    rf"\b{_ENGLISH_START}(?:{_ENGLISH_PART})(?:,? (?:(?:at|on|around|about) )*(?:{_ENGLISH_PART}))*"
)

_COUNT = r"(?:\d{1,2}|[一二两三四五六七八九十]{1,3})"
_CHINESE_PART = "|".join(
    (
        r"\d{4}-\d\d?-\d\d?",
        r"\d{4}年|[今去前明]年",
        rf"{_COUNT}月份?(?:{_COUNT}[日号]|[初底末]|[上中下]旬)?|[本上下]个?月(?:[初底末])?",
        r"\d{1,2}日",
        # Not across two words, as in 目前|天气 or 说明|天气.
        r"(?<![如至迄说证表声])[今昨明][天日晚晨早夜]|(?<![目此之日以提当])前[天晚日]|(?<![之以此随最然])后天",
        r"当[天日晚夜]|次日|近日|日前",
        r"[本上下]?(?:周|星期)[一二三四五六日天末]|[本上下]周",
        r"凌晨|清晨|早[上晨]|[上中下]午|傍晚|晚[上间]|深夜|夜[间里]",
        rf"晚?(?:\d{{1,2}}[时点](?:{_COUNT}分(?:\d\d?秒)?|半|\d\d)?|\d{{1,2}}[:：]\d\d)(?:许|左右|多)?",
    )
)
# An hour in words is one only after a date or a part of the day: "一点" is also "a little".
_CHINESE = lazy_pattern(
    rf"(?=[\d当北今去前明昨后次近日本上中下周星凌清早傍晚深夜一二两三四五六七八九十])(?<![\d.])"
    rf"(?:当地时间|北京时间)?(?:{_CHINESE_PART})(?:{_CHINESE_PART}|{_COUNT}[时点][半许多]?|[晚早晨](?=\W))*"
)


def find_times(text: str, lang: str) -> list[Span]:
    return [Span(*match.span(), TIME) for match in (_CHINESE if lang == "zh" else _ENGLISH).finditer(text)]

"""An entry for each language, by its ISO 639-1 code. To add a language, add its entry."""

from dataclasses import dataclass

from storyforest.analysis.lang.segmenters import Segment, character_pairs, japanese, thai
from storyforest.analysis.lang.stemmers import Stem, first_letters, korean, snowball, unchanged

UNDETERMINED = "und"


@dataclass(frozen=True)
class Language:
    """How the texts of one language are cut into words, and their names found."""

    script: str = "Latin"  # As Unicode names it.
    stem: Stem = unchanged
    segment: Segment | None = None
    also_in_latin: bool = False
    lead_characters: int = 250  # The length of a sentence or two.
    has_frames: bool = False  # The taggers were trained on it.
    capitalises_nouns: bool = False
    # Where every noun has a capital: the words after which one is likely to be a name.
    before_names: tuple[str, ...] = ()
    has_dotless_i: bool = False
    has_endings_after_apostrophe: bool = False
    other_codes: tuple[str, ...] = ()  # What feeds and the detector also call it.
    confused_with: tuple[str, ...] = ()  # Where one of these is stated, finding this is no contradiction.


# Where a text leaves the choice open, as when it shows only its script, the earlier language is taken.
LANGUAGES = {
    "en": Language(stem=snowball("english"), has_frames=True, other_codes=("eng",)),
    "zh": Language("Han", lead_characters=80, has_frames=True, other_codes=("zho", "chi", "cn")),
    "ru": Language("Cyrillic", snowball("russian"), other_codes=("rus",)),
    "ar": Language("Arabic", snowball("arabic"), other_codes=("ara",)),
    "hi": Language("Devanagari", snowball("hindi"), other_codes=("hin",), confused_with=("bh",)),
    "es": Language(stem=snowball("spanish"), other_codes=("spa",), confused_with=("gl",)),
    "fr": Language(stem=snowball("french"), other_codes=("fra", "fre")),
    "af": Language(),
    "am": Language("Ethiopic"),
    "az": Language(stem=first_letters, has_dotless_i=True),
    "be": Language("Cyrillic", first_letters),
    "bg": Language("Cyrillic", first_letters),
    "bn": Language("Bengali", first_letters),
    "bs": Language(stem=snowball("serbian"), confused_with=("hr", "sr")),
    "ca": Language(stem=snowball("catalan")),
    "cs": Language(stem=snowball("czech"), confused_with=("sk",)),
    "da": Language(stem=snowball("danish"), confused_with=("no",)),
    "de": Language(
        stem=snowball("german"),
        capitalises_nouns=True,
        before_names=("in", "aus", "bei", "nahe"),
        other_codes=("deu", "ger"),
    ),
    "el": Language("Greek", snowball("greek")),
    "et": Language(stem=snowball("estonian")),
    "eu": Language(stem=snowball("basque")),
    "fa": Language("Arabic", snowball("persian")),
    "fi": Language(stem=snowball("finnish")),
    "ga": Language(stem=snowball("irish")),
    "gu": Language("Gujarati", first_letters),
    "he": Language("Hebrew", other_codes=("iw",)),
    "hr": Language(stem=snowball("serbian"), confused_with=("bs", "sr")),
    "hu": Language(stem=snowball("hungarian")),
    "hy": Language("Armenian", snowball("armenian")),
    "id": Language(stem=snowball("indonesian"), other_codes=("in",), confused_with=("ms",)),
    "is": Language(stem=first_letters),
    "it": Language(stem=snowball("italian"), other_codes=("ita",)),
    "ja": Language("Han", segment=japanese, lead_characters=100, other_codes=("jpn", "jp")),
    "ka": Language("Georgian", first_letters),
    "kk": Language("Cyrillic", first_letters),
    "km": Language("Khmer", segment=character_pairs),
    "kn": Language("Kannada", first_letters),
    "ko": Language("Hangul", korean, lead_characters=120, other_codes=("kor",)),
    "lo": Language("Lao", segment=character_pairs),
    "lt": Language(stem=snowball("lithuanian")),
    "lv": Language(stem=first_letters),
    "mk": Language("Cyrillic", first_letters),
    "ml": Language("Malayalam", first_letters),
    "mr": Language("Devanagari", first_letters),
    "ms": Language(stem=snowball("indonesian"), confused_with=("id",)),
    "my": Language("Myanmar", segment=character_pairs),
    "ne": Language("Devanagari", snowball("nepali")),
    "nl": Language(stem=snowball("dutch"), other_codes=("nld", "dut")),
    "no": Language(stem=snowball("norwegian"), other_codes=("nb", "nn"), confused_with=("da",)),
    "pa": Language("Gurmukhi"),
    "pl": Language(stem=snowball("polish")),
    "pt": Language(stem=snowball("portuguese"), other_codes=("por",), confused_with=("gl",)),
    "ro": Language(stem=snowball("romanian")),
    "si": Language("Sinhala", first_letters),
    "sk": Language(stem=first_letters, confused_with=("cs",)),
    "sl": Language(stem=first_letters),
    "sq": Language(stem=first_letters),
    "sr": Language("Cyrillic", snowball("serbian"), also_in_latin=True, confused_with=("bs", "hr")),
    "sv": Language(stem=snowball("swedish")),
    "sw": Language(),
    "ta": Language("Tamil", snowball("tamil")),
    "te": Language("Telugu", first_letters),
    "th": Language("Thai", segment=thai),
    "tl": Language(other_codes=("fil",)),
    "tr": Language(stem=snowball("turkish"), has_dotless_i=True, has_endings_after_apostrophe=True),
    "uk": Language("Cyrillic", first_letters),
    "ur": Language("Arabic"),
    "vi": Language(),
}
_WITHOUT_ENTRY = Language()
_CODES = {other: code for code, entry in LANGUAGES.items() for other in entry.other_codes} | {"jw": "jv"}


def language(code: str) -> Language:
    return LANGUAGES.get(code, _WITHOUT_ENTRY)


def code_of(tag: str | None) -> str | None:
    """The language of a tag such as "pt-BR" or "zh_TW"; None if it names none."""
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    code = _CODES.get(code, code)
    return code if len(code) == 2 and code.isascii() and code.isalpha() else None

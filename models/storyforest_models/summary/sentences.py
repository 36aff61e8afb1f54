"""Cutting news into paragraphs and sentences. A quotation stays in one piece."""

import re
from collections.abc import Iterator

_PARAGRAPH = re.compile(r"\S+(?:[^\S\n]{1,2}\S+)*")
_BROKEN_LINE = re.compile(r"[a-z,] ?\r?\n[a-z]")
_LINE_WIDTHS = range(40, 101)
_STOP = re.compile(
    r"([。！？]+|[.!?]+[’')]?(?=[\"”]?\s|[\"”]|[\u4e00-\u9fff]|(?<=[a-z]{3}\.)[A-Z][a-z]* ))([\"”」』])?\s*"
)
_ABBREVIATION = re.compile(
    r"(?:(?<![\w’'])(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|Rev|Fr|Sens?|Reps?|Gov|Pres|Gen|Adm|Col|Maj|Capt|Lt|Sgt|Cpl|Pvt|Det|Ofc"
    r"|Cmdr|Supt|Insp|Atty|Asst|Sec|Jr|Sr|St|Mt|Ft|Ave|Blvd|Rd|Ln|Ct|Hwy|Inc|Corp|Co|Cos|Ltd|Bros|Dept|No|vs|Jan"
    r"|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec|Ala|Ariz|Ark|Calif|Colo|Conn|Del|Fla|Ga|Ill|Ind|Kan|Ky|La|Md|Mass|Mich"
    r"|Minn|Miss|Mo|Mont|Neb|Nev|Okla|Ore|Pa|Tenn|Tex|Va|Vt|Wash|Wisc?|Wyo))\Z"
)
# After an abbreviation, only such a word shows that a new sentence has begun.
_OPENER = re.compile(
    r"[\"“]|(?:The|An?|He|She|It|They|We|His|Her|Its|Their|This|That|There|In|On|At|As|But|When|After|Upon|While"
    r"|According|No|One|Two|Three|Both|Some|Police|Officers|Officials|Deputies|Authorities|Investigators) "
)
_GOES_ON = re.compile(r"[a-z,，、；;）)]")


def paragraphs(text: str) -> Iterator[tuple[int, str]]:
    """The start and text of each stretch between line breaks and blanks."""
    for found in _PARAGRAPH.finditer(_unwrapped(text)):
        yield found.start(), found[0]


def sentences(paragraph: str) -> Iterator[tuple[int, int]]:
    start = 0
    for stop in _STOP.finditer(paragraph):
        is_quoting = is_in_quotation(paragraph[start : stop.start()])
        if is_quoting and not stop[2]:
            continue
        # A straight mark after a stop opens the next sentence, unless this one waits for it.
        end, following = (
            (stop.end(2), stop.end()) if is_quoting else (stop.end(1), stop.end(1 if stop[2] else 0))
        )
        is_abbreviated = stop[1] == "." and _ABBREVIATION.search(
            paragraph, max(0, stop.start() - 5), stop.start()
        )
        if _GOES_ON.match(paragraph, following) or (
            is_abbreviated and not _OPENER.match(paragraph, following)
        ):
            continue
        yield start, end
        start = following
    if start < len(paragraph):
        yield start, len(paragraph)


def is_in_quotation(text: str) -> bool:
    """Marks are only counted, because publishers open with a curly one and close with a straight one."""
    return sum(map(text.count, '"“”「」『』')) % 2 == 1


def _unwrapped(text: str) -> str:
    """In text that is wrapped to a width, the breaks after full lines become spaces."""
    lines = text.split("\n")
    if max(map(len, map(str.strip, lines))) not in _LINE_WIDTHS or not _BROKEN_LINE.search(text):
        return text
    joined = (
        line + (" " if len(line) in _LINE_WIDTHS and following[:1].strip() else "\n")
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
    )
    return "".join(joined)

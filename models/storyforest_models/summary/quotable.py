"""Which sentences of an article can be read on their own."""

import re
from collections.abc import Iterator

from storyforest_models.summary import READ_CHARACTERS
from storyforest_models.summary.sentences import is_in_quotation, paragraphs, sentences
from storyforest_models.wmd.words import HAN

_MAX_HEADLINE = 300
_MAX_CAPTION_BYTES = 450

_LABEL = re.compile(
    r"(?:(?:UPDATED?|Updated?|BREAKING|EXCLUSIVE|NEW)(?: [^:]{1,25})?: |[-–—•*>\s\ufeff\u200b]+"
    r"|[A-Z][A-Z .]{3,25}(?:, [A-Z][\w. ]{1,15})? ?(?:\([\w ./]{2,20}\) ?[-–—:]*|[–—:]|- )\s*(?=[A-Z])"
    r"|【[^】]{1,30}】|\[[^]]{1,30}\]|[(（][^()（）]{0,20}(?:记者|記者|文/|编辑)[^()（）]{0,30}[)）]"
    r"|[^\s，。据]{2,16}(?:[讯訊电電]|消息|报道)(?:[\s：:]+|(?=[(（]))|[^\s，。]{0,8}记者\s\w{2,3}\s(?:报道)?)+"
)
_CREDIT = re.compile(
    r"Photo(?:graph)?(?:/|:| by|\))|PHOTO|Getty|[Cc]aption|FILE ?[-–—:]|file photo|REUTERS/"
    r"|/(?:AP|AFP|Reuters)\b|Image \d+ of|Credit:|[图圖][为為源/：]|[截供配][图圖]|资料图|图片来源|摄[）)]?$"
)
_QUOTATION = re.compile(r"[\"“「『][^\"”」』]*[\"”」』]")
_BRACKETS = (("(", ")"), ("（", "）"), ("《", "》"), ("[", "]"))


class _Rules:
    """`whole` must match the sentence. The others must not: in all of it, or outside its quotations."""

    def __init__(self, lengths: range, whole: str, opening: str, words: str) -> None:
        self.lengths = lengths
        self.whole, self.opening, self.words = map(re.compile, (whole, opening, words))


_ENGLISH = _Rules(
    range(35, 421),
    whole=r"[\"“‘'<$]?[^\Wa-z].*[^.\s]\s?\.[\"”’')]*",
    opening=(
        # It hangs on something before it.
        r"(?:He|She|It|They|His|Her|Its|Their|That|These|Those|Such|Both|Neither|Others?|Another|Here|And|But|Or"
        r"|So|Yet|Then|Also|However|Instead|Still|Otherwise"
        r"|Nevertheless|Which|Not|There(?= (?:he|she|they))|In fact|At that|The latter|In addition"
        r"|This(?! (?:morning|afternoon|evening|week|month|year)))\b(?!-)"
        r"|[^,]{1,40}, (?:he|she|they|though|however)\b"
        r"|(?:Police|Officials|Authorities|Deputies|Investigators|Officers|Witnesses) \w+ "
        r"(?:that )?(?:he|she|it|his|her)\b"
        r"|.*, (?:he|she|it|they) (?:said|says|added|wrote)\b"
        # A byline, a note or an appeal.
        r"|(?:By [A-Z]\w+ [A-Z]|[A-Z]{3,}[ A-Z]*:"
        r"|(?:Watch|Read|See|Related|Note|Editor|Anyone|Stay|Check|Follow|Get)\b)"
    ),
    words=(
        r" (?:I|[Ww]e|[Yy]ou|[Yy]our|our|my|us|vs|MORE|pictured|contributed to this|developing story)\b"
        r"|^(?:I|We|You|Your|Our|My|Let)\b|, (?:left|right|center),|https?:|www\.|[|\t?]|\.\.\.|…"
    ),
)
_CHINESE = _Rules(
    range(14, 181),
    whole=r"[\w\"“「《#].*[。！!][\"”」』）]*",
    opening=(
        r"[他她它这這那该該此但而且并並却还還又]|也(?![门門])|其(?:中|他|余|次|实|后|在)|[对對为為因从與与就如]此|另外|另一|同[时時]|随[后即]|隨後"
        r"|然[而后後]|不[过過仅]|可是|所以|因为|于是|之后|接着|以[上下]|上述|对于这|原标题|来源|编辑|[一二三四五\d]+[、是]|当然|尤其|除此|首先|例如|比如|总之"
        r"|(?:[^，]{1,12}，)+[他她它此]|[^，]{2,8}(?:(?<![归偿返退])还|也(?![门門])|随即)"
    ),
    words=r"我们|我們|[你您？?|…]|小编|笔者|大家|感兴趣的|点击|关注我|扫码关注|如下|https?:|[，：]我(?![国國省市县区军方校院局])|^我(?![国國省市县区军方])",
)


def quotable_sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence that can be read alone, in order. It works lazily."""
    for offset, paragraph in paragraphs(text[:READ_CHARACTERS]):
        if len(paragraph.encode(errors="replace")) < _MAX_CAPTION_BYTES and _CREDIT.search(paragraph):
            continue
        if paragraph.startswith('"""'):
            offset, paragraph = offset + 3, paragraph[3:]
        for start, end in sentences(paragraph):
            if label := _LABEL.match(paragraph, start, end):
                start = label.end()
            if offset + end < READ_CHARACTERS and _stands_alone(paragraph[start:end]):
                yield offset + start, offset + end


def opening_words(text: str) -> tuple[int, int] | None:
    """The last resort, and all that a title needs: the first sentence or line, whatever it is like."""
    for start, paragraph in paragraphs(text[:READ_CHARACTERS]):
        if len(paragraph) > _MAX_HEADLINE:
            paragraph = paragraph[: min(next(sentences(paragraph))[1], _MAX_HEADLINE)].rstrip()
        if any(map(str.isalnum, paragraph)):
            return start, start + len(paragraph)
    return None


def _stands_alone(sentence: str) -> bool:
    rules = _CHINESE if len(HAN.findall(sentence, 0, 40)) > 4 else _ENGLISH
    if len(sentence) not in rules.lengths or not rules.whole.fullmatch(sentence) or is_in_quotation(sentence):
        return False
    reported = _QUOTATION.sub("", sentence)
    is_mostly_speech = len(reported) < 0.4 * len(sentence)
    return not (
        is_mostly_speech
        or rules.opening.match(sentence)
        or rules.words.search(reported)
        or any(sentence.count(left) != sentence.count(right) for left, right in _BRACKETS)
    )

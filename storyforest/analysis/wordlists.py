"""The closed classes of words that get special treatment."""

_STOP_WORDS = """
about above after again against all also am among an and another any are aren around as at be because been
before being below between both but by can could couldn did didn do does doesn doing don down during each
even ever every few for from further had hadn has hasn have haven having he her here hers herself him
himself his how however if in into is isn it its itself just like ll many may me might more most mr mrs ms
much must my no nor not now of off on once one only or other others our out over own re said same say saying
says she should since so some still such than that the their them themselves then there these they this
those though through to told too under until up upon us ve very was wasn we were weren what when where
whether which while who whom whose why will with within without would wouldn yet you your
"""
_CALENDAR_WORDS = """
monday tuesday wednesday thursday friday saturday sunday january february march april june july august
september october november december jan feb aug sept oct nov dec
"""
_NUMBER_WORDS = """
two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
eighteen nineteen twenty
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
CALENDAR_WORDS = frozenset(_CALENDAR_WORDS.split())
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 2)}

# What a report is, rather than what it reports.
_REPORTING_WORDS = """
according add added adding adds announce announced announces announcement asked claim claimed claims comment
commented confirm confirmed confirms declared described disclosed explained indicated noted quoted report
reported reporting reports responded reveal revealed reveals said say saying says show showed shows spoke
stated statement states tell telling tells told tweeted warned warns wrote
说 称 表示 介绍 报道 透露 告诉 获悉 了解 通报 宣布 公布 发布
回应 指出 强调 证实 确认 显示 曝 曝光 发文 消息 采访 据悉 获知
"""
REPORTING_WORDS = frozenset(_REPORTING_WORDS.split())

_CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}


def read_number(written: str) -> int:
    """Digits, an English word up to twenty, or Chinese numerals below a hundred."""
    if written[0].isdecimal():
        return int(written.replace(",", ""))
    if written.isascii():
        return int(NUMBER_WORDS.get(written, 1))
    tens, ten, units = written.rpartition("十")
    return (10 * _CHINESE_DIGITS.get(tens, 1) if ten else 0) + _CHINESE_DIGITS.get(units, 0)

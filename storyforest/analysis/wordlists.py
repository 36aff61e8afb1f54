"""The closed classes of English words that get special treatment."""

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

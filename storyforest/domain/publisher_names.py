"""The one name that a publisher's spellings, editions and addresses come to, before any correction.

A publisher has a key, which counts and filters use, and a name, which readers see. "Reuters UK" and
uk.reuters.com both have the key "reuters".
"""

import re
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from storyforest.domain.known_publishers import KNOWN_PUBLISHERS
from storyforest.domain.publishers import host_of, is_address, site_of, without_section
from storyforest.domain.redirects import direct_link

_EDITION = re.compile(
    r",? (UK|U\.K\.|US|U\.S\.|AU|NZ|Africa|Asia|Australia|Canada|Europe|France|India|International|Ireland"
    r"|Middle East|Philippines|Singapore|South Africa|(\w+ )?Edition|Blogs?)$",
    re.IGNORECASE,
)
# What ends in one of these is no name by itself: "Times of", "Radio Free", "All".
_UNFINISHED = re.compile(
    r"\b(of|in|for|and|on|to|de|radio|free|all|one|new|north|south|east|west)$"
    r"|^(the )?(the|news|daily|live|times|today|post|press|channel( news)?|business|voice|mail)$",
    re.IGNORECASE,
)
_LONGEST_ACRONYM = 5


class Origin(NamedTuple):
    """What an article's source and address say of its publisher."""

    key: str  # Empty if they say nothing.
    # Narrower keys, by which a correction can part it from the rest: of its edition, and of its addresses.
    details: tuple[str, ...] = ()


def origin_of(source: str | None, url: str | None = None) -> tuple[Origin, str]:
    """An article's origin, and the name that it gives its publisher."""
    return _origin_of(source or "", host_of(direct_link(url or "")))


def exact_key(name: str) -> str:
    """The key of just this spelling or address, with its edition or its subdomain."""
    return host_of(name.strip()) if is_address(name.strip()) else _letters(name)


def key_for(name: str) -> str:
    """The key of a publisher that the operator names. Its edition is a part of the name."""
    origin, usual_name = origin_of(name)
    is_known = usual_name in KNOWN_PUBLISHERS and is_address(name)
    return origin.key if is_known else _known(exact_key(name), name)[0]


def better_name(one: str, other: str) -> str:
    """One name for two spellings: with no edition, no address, and mixed case, as far as they allow."""

    def flaws(name: str) -> tuple[bool, bool, bool, str]:
        return is_address(name), name.islower(), name.isupper() and len(name) > _LONGEST_ACRONYM, name

    return one if one == other else min(map(_without_edition, (one, other)), key=flaws)


@lru_cache(maxsize=10_000)
def _origin_of(source: str, host: str) -> tuple[Origin, str]:
    source = " ".join(re.sub(r"\\+(?=\W)", "", source).split())  # Some exports escape their punctuation.
    written = source if is_address(source) else without_section(source)
    if is_address(written):
        source, written, host = "", "", host_of(written)
    site_key, site_name, addresses = _at(host)
    key, name = _named(written) if written else (site_key, site_name)
    if key != site_key and (start := _start_that_spells(name, site_key)):
        key, name = _known(site_key, start)
    # An aggregator's address says nothing of the outlet whose article it carries.
    details = {_letters(source), _letters(written), *(addresses if key == site_key else ())}
    return Origin(key, tuple(sorted(details - {"", key}))), name


def _at(host: str) -> tuple[str, str, list[str]]:
    """A site's key and name, and its addresses, from the host to the domain that was registered."""
    labels, site = host.split("."), site_of(host)
    depth = labels.index(site) + 1 if site in labels else 1
    addresses = [".".join(labels[start:]) for start in range(depth)]
    if name := next(filter(None, map(_known_names().get, addresses)), None):
        return _letters(name), name, addresses
    return *_known(_letters(site), addresses[-1]), addresses


def _named(name: str) -> tuple[str, str]:
    """The key leaves the edition out. The name keeps it, since "Farming UK" may be all that there is."""
    stem = _without_edition(name)
    return _at(host_of(stem))[:2] if is_address(stem) else _known(_letters(stem), name)


def _without_edition(name: str) -> str:
    while _letters(name) not in _known_names() and (edition := _EDITION.search(name)):
        if _UNFINISHED.search(rest := name[: edition.start()]) or not rest:
            break
        name = rest
    return name


def _start_that_spells(name: str, key: str) -> str:
    """The first words of a name, if they have this key: "Breitbart" of "Breitbart News"."""
    starts = accumulate(name.split(), lambda start, word: f"{start} {word}")
    return next((start for start in starts if _letters(start) == key), "")


def _known(key: str, name: str) -> tuple[str, str]:
    known = _known_names().get(key)
    return (_letters(known), known) if known else (key, name)


@cache
def _known_names() -> dict[str, str]:
    others = {exact_key(other): name for name, each in KNOWN_PUBLISHERS.items() for other in each}
    return {_letters(name): name for name in KNOWN_PUBLISHERS} | others


def _letters(name: str) -> str:
    """A name as a site would spell it, without its "the"."""
    letters = "".join(re.findall(r"[^\W_]", name.casefold())) or name.strip()
    return letters.removeprefix("the") or letters

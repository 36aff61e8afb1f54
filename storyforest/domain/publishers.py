"""What an article's source and address call its outlet. `publisher_names` goes on to the one name."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from storyforest.domain.redirects import direct_link
from storyforest_models.lazy import lazy_pattern

if TYPE_CHECKING:
    from tldextract import TLDExtract

_ADDRESS = re.compile(r"(https?://\S+|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?(/\S*)?)")
_SECTION = lazy_pattern(r"\s[-–—|>»]\s|: |\s?[(（]|(?<=[一-鿿])[-_|—]")
# Each subdomain of these is a publisher. The public suffix list knows most such hosts, but not these.
_PLATFORMS = ("substack.com", "medium.com", "wordpress.com", "tumblr.com", "ghost.io")


def masthead_of(source: str | None, url: str | None) -> str:
    """The outlet as the article gives it: the source, or the site if the source only spells that out.

    For example, "BBC News" at bbc.co.uk is "bbc". The same-event model and articles' fingerprints read
    this, so it must not change, and no correction touches it.
    """
    site = site_of(host_of(direct_link(url or "")))
    source = (source or "").strip().casefold()
    if is_address(source):
        return site_of(host_of(source))
    name = without_section(source)
    words = re.findall(r"\w+", name)
    letters = site.replace("-", "")
    runs = ("".join(words[start:end]) for start in range(2) for end in range(start + 1, 7))
    return site if not name or (site and letters in runs) else name


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text.casefold()))


def without_section(source: str) -> str:
    """The outlet of a source such as "Courier - Sport" or "Courier (blog)"."""
    return _SECTION.split(source, maxsplit=1)[0].strip() or source


def host_of(url: str) -> str:
    try:
        return (urlsplit(url if "//" in url else f"//{url}").hostname or "").removeprefix("www.")
    except ValueError:
        return ""


@lru_cache(maxsize=10_000)
def site_of(host: str) -> str:
    """The name that was registered: "acme" for asia.acme.co.uk."""
    if not host:
        return ""
    parts = _suffix_list()(host)
    if parts.suffix or not parts.subdomain:
        return parts.domain or host
    return parts.subdomain.rpartition(".")[2]  # The suffix is not on the list, as .example is not.


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    # With no URLs and no cache, it reads the list that it ships with, and touches neither network nor disk.
    return TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True, extra_suffixes=_PLATFORMS
    )

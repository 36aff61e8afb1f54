"""Who published an article. A publisher's feeds, editions and subdomains all come to one name."""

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


def publisher_of(source: str | None, url: str | None) -> str:
    """One name for the outlet: the source's, or the site's if the source only spells that out.

    For example, "BBC News" at bbc.co.uk is "bbc".
    """
    site = _site(host_of(direct_link(url or "")))
    source = (source or "").strip().casefold()
    if _ADDRESS.fullmatch(source):
        return _site(host_of(source))
    name = _SECTION.split(source, maxsplit=1)[0].strip() or source
    words = re.findall(r"\w+", name)
    letters = site.replace("-", "")
    runs = ("".join(words[start:end]) for start in range(2) for end in range(start + 1, 7))
    return site if not name or (site and letters in runs) else name


def host_of(url: str) -> str:
    try:
        return (urlsplit(url if "//" in url else f"//{url}").hostname or "").removeprefix("www.")
    except ValueError:
        return ""


@lru_cache(maxsize=10_000)
def _site(host: str) -> str:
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

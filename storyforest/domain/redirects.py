"""Links that pass through a search engine, an archive or a cache on their way to the publisher."""

import re
from urllib.parse import parse_qs, urlsplit

from storyforest_models.lazy import lazy_pattern

_GOOGLE = r"(?:\w+\.)?google\.(?:com?\.)?[a-z]{2,3}"
# These carry the address in their query.
_CLICK_COUNTERS = lazy_pattern(
    rf"https?://(?:{_GOOGLE}/(?:news/)?url|(?:\w+\.)?bing\.com/news/apiclick\.aspx"
    r"|lm?\.facebook\.com/l\.php|[\w.]+\.safelinks\.protection\.outlook\.com/)\?",
    re.I,
)
_ARCHIVE = lazy_pattern(
    r"https?://(?:(?:web\.|wayback\.)?archive\.org/web|archive\.(?:today|ph|is))/\d{1,14}(?:[a-z]{2}_|\*)?/"
    r"(?:(http|https):/+)?(?=[\w-]+\.)",
    re.I,
)
# In an AMP cache's path, "s/" stands for https.
_AMP_CACHE = lazy_pattern(
    rf"https?://(?:(?:[\w-]+\.)?(?:cdn\.ampproject\.org|bing-amp\.com)/[cv]|{_GOOGLE}/amp)/(s/)?", re.I
)
_AMP_PARAMETERS = lazy_pattern(r"[?&](?:amp_js_v|amp_gsa|usqp)=[^&#]*|#(?:amp_|aoh=|ampshare=).*")
_MAX_HOPS = 4


def direct_link(url: str) -> str:
    """The publisher's own address, where the link holds it. Nothing is fetched."""
    for _ in range(_MAX_HOPS):
        if not (inner := _inner_link(url)):
            break
        url = inner
    return url


def _inner_link(url: str) -> str | None:
    if _CLICK_COUNTERS.match(url):
        query = parse_qs(urlsplit(url).query)
        links = (link for name in ("url", "q", "u") for link in query.get(name, ()))
        return next((link for link in links if link.lower().startswith(("http://", "https://"))), None)
    if archive := _ARCHIVE.match(url):
        return f"{archive[1] or 'http'}://{url[archive.end() :]}"
    if cache := _AMP_CACHE.match(url):
        return f"{'https' if cache[1] else 'http'}://{_AMP_PARAMETERS.sub('', url[cache.end() :])}"
    return None

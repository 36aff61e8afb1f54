"""One request for a page: its language, its forest, and the links that keep to them."""

from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode
from zlib import crc32
from zoneinfo import ZoneInfo

from fastapi import Request
from fastapi.responses import HTMLResponse

from storyforest.shells.web.pages.renderer import STATIC, Language, environment
from storyforest.shells.web.sessions import has_session
from storyforest.views.filters import META, BadQuery, Filters

_COOKIE = "storyforest-ui"
_YEAR = 365 * 86400


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        # The form has one field for own fields, which takes NAME=VALUE.
        self._parameters = [
            ("meta", f"{name.removeprefix(META)}={value}") if name.startswith(META) else (name, value)
            for name, value in request.query_params.multi_items()
            if value
        ]
        self.given = dict(self._parameters)
        # Links name the forest that was opened, so a page that says there is no such forest leads elsewhere.
        self.given.pop("forest", None)
        if forest := getattr(request.state, "forest", ""):
            self.given["forest"] = forest
        self._chosen = self.given.pop("ui", None)
        self._base = request.scope.get("root_path", "")

    @property
    def language(self) -> Language:
        """The reader's choice, or else the first of the two that the browser lists."""
        accepted = self.request.headers.get("accept-language", "").lower().split(",")
        wishes = [self._chosen, self.request.cookies.get(_COOKIE), *(tag.strip()[:2] for tag in accepted)]
        return "zh" if next((wish for wish in wishes if wish in ("en", "zh")), None) == "zh" else "en"

    def link(self, path: str, id: str | None = None, /, **query: object) -> str:
        path = path if id is None else f"{path}/{quote(id, safe='')}"
        return _address(self._base + path, {"forest": self.given.get("forest")} | query)

    def here(self, **changes: object) -> str:
        """This page, with some parameters changed. None takes one away."""
        return (
            _address("", {name: self.values(name) for name in self.given} | {"panel": None} | changes) or "?"
        )

    def values(self, name: str) -> list[str]:
        """A filter, and `compare`, may be repeated. Of any other parameter, the last counts."""
        if name != "compare" and name not in Filters.model_fields:
            return [self.given[name]]
        return [value for each, value in self._parameters if each == name]

    def moment(self, name: str, at: time) -> str | None:
        return self.in_zone(self.given[name], at) if name in self.given else None

    def in_zone(self, value: str, at: time) -> str:
        """A bare day means that day in the reader's zone."""
        zone = self.zone()
        try:
            return datetime.combine(date.fromisoformat(value), at, zone).isoformat()
        except ValueError:
            return value

    def render(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        page = environment(self.language).get_template(template)
        shared: dict[str, object] = {
            "link": self.link,
            "here": self.here,
            "static": self._static,
            "policy": None,
        }
        shared["is_signed_in"] = has_session(self.request)
        response = HTMLResponse(
            page.render(shared, forest=self.given.get("forest", ""), **context),
            status,
            {"Cache-Control": "private, no-cache", "Vary": "Accept-Language, Cookie"},
        )
        if self._chosen:
            response.set_cookie(_COOKIE, self.language, max_age=_YEAR, httponly=True)
        return response

    def _static(self, name: str) -> str:
        return f"{self._base}/static/{name}?{_version(name)}"

    def zone(self) -> tzinfo:
        if not (name := self.given.get("zone")):
            return UTC
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise BadQuery(f"zone: {name!r} is not a time zone, such as Asia/Shanghai") from None


def _address(path: str, query: dict[str, object]) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
    return f"{path}?{encoded}" if encoded else path


@cache
def _version(name: str) -> str:
    """So that no browser keeps an old script after an upgrade."""
    return f"{crc32((STATIC / name).read_bytes()):x}"

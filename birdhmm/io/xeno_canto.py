"""A client for version 3 of the xeno-canto API, which fetches one recording at a time."""

import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin, urlsplit
from urllib.request import Request, urlopen

from birdhmm import __version__
from birdhmm.core.errors import InputError

KEY_VARIABLE = "XENO_CANTO_API_KEY"
log = logging.getLogger(__name__)
_TIMEOUT_S = 60
_BUSY = (429, 503)  # too many requests, service unavailable
_RETRIES = 5  # of one request, while the server is busy
_MAX_WAIT_S = 3600  # if the server asks for a longer wait, the command ends instead
_MAX_REFUSALS = 3  # so many 403s before any success are blamed on the key, and not on the recordings
_AGAIN = "; run the command again to resume"


class GoneError(InputError):
    """This recording is unavailable, but the download of others can go on."""


@dataclass(frozen=True)
class Entry:
    """What the API says of one recording."""

    file_url: str
    credit: dict[str, str]  # the manifest's recordist, licence and page


class XenoCanto:
    """A client that waits `pause_s` between requests. The key goes to the API alone, and never into a message."""

    def __init__(self, server: str, key: str, *, pause_s: float) -> None:
        self._server, self._key, self._pause_s = server, key, pause_s
        self._last_request = -float("inf")
        self.key_works, self._refusals = False, 0

    def look_up(self, number: int) -> Entry:
        """The entry of recording XC`number`. Raises GoneError if it is unavailable, and InputError if the API fails."""
        if not self._key:
            raise InputError(f"xeno-canto needs your API key: copy it from xeno-canto.org/account into {KEY_VARIABLE}")
        query = urlencode({"query": f"nr:{number}", "key": self._key})
        try:
            with self._get(urljoin(self._server, f"/api/3/recordings?{query}")) as response:
                found = [record for record in json.load(response)["recordings"] if str(record["id"]) == str(number)]
        except HTTPError as error:
            self._refusals += error.code == 403
            if error.code == 403 and (self.key_works or self._refusals < _MAX_REFUSALS):
                raise GoneError(f"XC{number} is forbidden to the key in {KEY_VARIABLE} (HTTP 403)") from None
            if error.code in (401, 403):
                raise InputError(f"xeno-canto refused the key in {KEY_VARIABLE} (HTTP {error.code})") from None
            raise InputError(f"xeno-canto answered HTTP {error.code}{_AGAIN}") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"the answer from {self._server} is not that of xeno-canto's API{_AGAIN}") from None
        self.key_works = True
        if not found:
            raise GoneError(f"XC{number} is no longer on xeno-canto")
        if not found[0].get("file"):
            raise GoneError(f"XC{number} is restricted, and xeno-canto does not offer its audio")
        links = {
            name: urljoin(self._server, found[0][name]) if found[0].get(name) else "" for name in ("file", "lic", "url")
        }
        credit = {"recordist": found[0].get("rec", ""), "licence": links["lic"], "page": links["url"]}
        return Entry(links["file"], credit)

    def download(self, number: int, entry: Entry, path: Path) -> None:
        """Save a recording's audio as it is served. Raises as `look_up` does."""
        if urlsplit(entry.file_url).scheme not in ("http", "https"):
            raise GoneError(f"XC{number} has no web address")
        try:
            with self._get(entry.file_url) as response, path.open("wb") as file:
                shutil.copyfileobj(response, file)
                if response.length:
                    raise InputError(f"the download of XC{number} broke off{_AGAIN}")
        except HTTPError as error:
            if error.code in (404, 410):
                raise GoneError(f"XC{number} is listed, but its audio is no longer on xeno-canto") from None
            if error.code in (401, 403, 451):
                raise GoneError(f"XC{number} may not be downloaded (HTTP {error.code})") from None
            raise InputError(f"xeno-canto answered HTTP {error.code} for XC{number}{_AGAIN}") from None

    @contextmanager
    def _get(self, url: str) -> Iterator[HTTPResponse]:
        time.sleep(max(0, self._last_request + self._pause_s - time.monotonic()))
        try:
            with self._open(Request(url, headers={"User-Agent": f"birdhmm/{__version__}"})) as response:
                yield response
        except HTTPError:
            raise
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", None) or getattr(error, "strerror", None) or type(error).__name__
            raise InputError(
                f"cannot download from {urlsplit(url).hostname} ({cause}); are you offline? Run again to resume"
            ) from None
        finally:
            self._last_request = time.monotonic()

    def _open(self, request: Request) -> HTTPResponse:
        """Send a request, and again after the wait that a busy server asks for."""
        for _ in range(_RETRIES):
            try:
                return urlopen(request, timeout=_TIMEOUT_S)
            except HTTPError as error:
                wait_s = _retry_after_s(error) if error.code in _BUSY else None
                if wait_s is None:
                    raise
                error.close()
            if wait_s > _MAX_WAIT_S:
                raise InputError(f"xeno-canto asks for a pause of {wait_s / 3600:.1f} hours{_AGAIN} after that")
            log.info("xeno-canto is busy; waiting %d s, as it asks", wait_s)
            time.sleep(max(wait_s, self._pause_s))
        return urlopen(request, timeout=_TIMEOUT_S)


def _retry_after_s(error: HTTPError) -> int | None:
    """Retry-After is a number of seconds, or a date, which is compared with the server's own clock (RFC 9110)."""
    value = error.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return int(value)
    if not (then := parsedate_tz(value)):
        return None
    now = parsedate_tz(error.headers.get("Date", ""))
    return max(0, mktime_tz(then) - (mktime_tz(now) if now else int(time.time())))

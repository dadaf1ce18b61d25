"""Polite and bounded fetching: robots.txt, a pause between requests, and caps on time and size."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx
from protego import Protego

from sortal.base import limits
from sortal.base.version import __version__
from sortal.reader.addresses import (
    Destination,
    FetchError,
    Zone,
    destination,
    web_address,
    without_password,
)

Answer = TypeVar("Answer")

AGENT = "Sortal"
_HEADERS = {"User-Agent": f"{AGENT}/{__version__}", "Accept-Encoding": "gzip"}
_PAUSE = 0.5  # seconds between requests to a site that is not on this machine
_LONGEST_PAUSE = 60
_AT_ONCE, _SECONDS_TO_CONNECT = 8, 5
_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")


class Fetched(NamedTuple):
    address: str  # after redirects
    zone: Zone  # of that address
    first_zone: Zone  # of the address that was asked for
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def is_unchanged(self) -> bool:
        return self.status == httpx.codes.NOT_MODIFIED


def with_fetcher(work: Callable[["Fetcher"], Coroutine[Any, Any, Answer]]) -> Answer:
    """On a thread of its own, since a notebook's has an event loop already."""

    def run() -> Answer:
        loop = asyncio.new_event_loop()
        try:
            return loop.run_until_complete(work(Fetcher()))
        finally:
            loop.run_until_complete(loop.shutdown_asyncgens())
            loop.close()  # which, unlike asyncio.run, does not wait for a look-up that hangs

    with ThreadPoolExecutor(1, "sortal") as pool:
        return pool.submit(run).result()


class Fetcher:
    """It keeps no cookies, and sends one request at a time to each site."""

    def __init__(self) -> None:
        self._robots: dict[str, Protego | FetchError] = {}
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._last_request: dict[str, float] = {}
        self._lines = asyncio.Semaphore(_AT_ONCE)
        self._certificates = httpx.create_ssl_context()

    async def get(
        self, address: str, allowed: Zone, etag: str | None = None, modified: str | None = None
    ) -> Fetched:
        """With an `etag` or a `modified` time from before, the answer may be: unchanged."""
        known = {"If-None-Match": etag, "If-Modified-Since": modified}
        conditions = {name: value for name, value in known.items() if value and value.isascii()}
        fetched = await self._followed(web_address(address), allowed, conditions, self._politely)
        if not (httpx.codes.is_success(fetched.status) or (conditions and fetched.is_unchanged)):
            raise FetchError(f"the server answered {fetched.status}")
        return fetched

    async def _followed(
        self, url: httpx.URL, allowed: Zone, headers: Mapping[str, str], request: Callable[..., Any]
    ) -> Fetched:
        zones = []
        for _ in range(limits.REDIRECTS + 1):
            place = await asyncio.to_thread(destination, url, allowed)
            zones.append(allowed := place.zone)
            response, body = await request(url, place, headers)
            if not response.has_redirect_location:
                address = without_password(url)
                return Fetched(
                    address, allowed, zones[0], response.status_code, response.headers, body
                )
            url = web_address(response.headers["location"], str(url))
        raise FetchError(f"it redirects more than {limits.REDIRECTS} times")

    async def _politely(
        self, url: httpx.URL, place: Destination, headers: Mapping[str, str]
    ) -> tuple[httpx.Response, bytes]:
        async with self._turns[site := f"{url.scheme}://{url.netloc.decode()}"]:
            if site not in self._robots:
                self._robots[site] = await self._robots_of(url, place.zone)
            if isinstance(robots := self._robots[site], FetchError):
                raise robots
            if not robots.can_fetch(str(url), AGENT):
                raise FetchError("robots.txt forbids it")
            pause = max(robots.crawl_delay(AGENT) or 0, _PAUSE * (place.zone != Zone.MACHINE))
            if site in self._last_request:
                if pause > _LONGEST_PAUSE:
                    raise FetchError(f"robots.txt asks for {pause:g} seconds between requests")
                await asyncio.sleep(self._last_request[site] + pause - time.monotonic())
            try:
                return await self._request(url, place, headers)
            finally:
                self._last_request[site] = time.monotonic()

    async def _robots_of(self, url: httpx.URL, zone: Zone) -> Protego | FetchError:
        """By RFC 9309, a missing file allows everything, and a server's fault nothing."""
        try:
            fetched = await self._followed(url.join("/robots.txt"), zone, {}, self._request)
        except FetchError as error:
            return error
        if httpx.codes.is_server_error(fetched.status) or fetched.status == 429:
            return FetchError(f"the server answered {fetched.status} for robots.txt")
        return Protego.parse(fetched.body.decode("utf-8-sig", "replace"))

    async def _request(
        self, url: httpx.URL, place: Destination, headers: Mapping[str, str]
    ) -> tuple[httpx.Response, bytes]:
        proxy = _proxy_for(url) if place.zone != Zone.MACHINE else None
        *hosts, last = [url.host] if proxy else place.numbers
        try:
            async with self._lines, asyncio.timeout(limits.FETCH_SECONDS):
                for host in hosts:
                    try:
                        return await self._exchange(url, host, proxy, headers)
                    except (httpx.ConnectError, httpx.ConnectTimeout):
                        continue
                return await self._exchange(url, last, proxy, headers)
        except (TimeoutError, httpx.TimeoutException):
            raise FetchError("it took too long to answer") from None
        except httpx.ConnectError as error:
            raise FetchError(f"cannot connect ({error})") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError) as error:
            raise FetchError(f"the exchange broke off ({error})") from None

    async def _exchange(
        self, url: httpx.URL, host: str, proxy: str | None, headers: Mapping[str, str]
    ) -> tuple[httpx.Response, bytes]:
        transport = httpx.AsyncHTTPTransport(self._certificates, proxy=proxy)
        timeout = httpx.Timeout(None, connect=_SECONDS_TO_CONNECT)
        sent = {**_HEADERS, **headers, "Host": url.netloc.decode()}
        name = {} if proxy else {"sni_hostname": url.raw_host.decode()}
        async with (
            httpx.AsyncClient(transport=transport, timeout=timeout) as client,
            client.stream(
                "GET", url.copy_with(host=host), headers=sent, extensions=name
            ) as response,
        ):
            return response, await _body(response) if response.is_success else b""


async def _body(response: httpx.Response) -> bytes:
    if (kind := response.headers.get("content-type", "").lower()).startswith(_NOT_TEXT):
        raise FetchError(f"it is {kind[:40]}, and not text")
    # Other packings, or several, could swell a single chunk without bound.
    if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
        raise FetchError("it is packed in a way that was not asked for")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if max(len(body), response.num_bytes_downloaded) > limits.FETCHED_BYTES:
            raise FetchError(f"it has over {limits.FETCHED_BYTES:,} bytes, the limit")
    return bytes(body)


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = {} if proxy_bypass(url.host) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")

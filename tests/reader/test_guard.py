"""Nothing here connects anywhere: names are resolved from a table, and answers are made up."""

import socket
import webbrowser
from ipaddress import ip_address

import httpx
import pytest

from sortal import InputError
from sortal.reader import fetching
from sortal.reader.addresses import Zone, zone_of

PUBLIC = "93.184.216.34"


class Web:
    def __init__(self):
        self.hosts = {
            "news.test": [PUBLIC],
            "wiki.test": ["10.0.0.5"],
            "both.test": [PUBLIC, "::1"],
        }
        self.pages, self.asked = {}, []

    def resolve(self, host, *_, **__):
        numbers = self.hosts.get(host) or [str(ip_address(host))]
        return [(0, 0, 0, "", (number, 0)) for number in numbers]

    def answer(self, request):
        self.asked.append(request)
        page = self.pages.get(request.headers["host"] + request.url.path)
        if isinstance(page, httpx.URL):
            return httpx.Response(302, headers={"Location": str(page)})
        return httpx.Response(200, html=page) if page else httpx.Response(404)

    @property
    def reached(self):
        return {request.url.host for request in self.asked}


@pytest.fixture
def web(monkeypatch):
    web = Web()
    monkeypatch.setattr(socket, "getaddrinfo", web.resolve)
    monkeypatch.setattr(
        httpx, "AsyncHTTPTransport", lambda *_, **__: httpx.MockTransport(web.answer)
    )
    monkeypatch.setattr(fetching, "getproxies", dict)
    monkeypatch.setattr(fetching, "_PAUSE", 0)
    return web


@pytest.mark.parametrize(
    ("zone", "numbers"),
    [
        (Zone.PUBLIC, f"{PUBLIC} 2606:2800:220:1::1 ::ffff:{PUBLIC} 64:ff9b::{PUBLIC}"),
        (
            Zone.NETWORK,
            "10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 fec0::1 64:ff9b::10.0.0.1",
        ),
        (Zone.MACHINE, "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 2002:7f00:1::"),
        (Zone.SPECIAL, "169.254.1.1 0.0.0.0 :: fe80::1 224.0.0.1 255.255.255.255 ::10.0.0.1"),
    ],
)
def test_zones(zone, numbers):
    assert {zone_of(number) for number in numbers.split()} == {zone}


@pytest.mark.parametrize("host", ["wiki.test", "both.test", "127.0.0.1", "[::1]", "169.254.1.1"])
def test_a_public_page_leads_to_no_private_address(web, reader, host):
    web.pages["news.test/"] = f'<a href="http://{host}/">secret</a><a href="/away">secret</a>'
    web.pages["news.test/away"] = httpx.URL(f"http://{host}/")
    links = reader.links("http://news.test/", goal="secret")
    assert ["private address" in link.unvisited for link in links] == [True, True]
    with pytest.raises(InputError, match="private address"):
        reader.add("http://news.test/away")
    web.pages["news.test/robots.txt"] = httpx.URL(f"http://{host}/")
    with pytest.raises(InputError, match="private address"):
        reader.add("http://news.test/")
    assert web.reached == {PUBLIC}


def test_an_intranet_leads_within_itself_and_out_but_not_back(web, reader):
    web.pages["wiki.test/"] = (
        '<a href="/a">a</a><a href="http://news.test/">b</a><a href="http://127.0.0.1/">c</a>'
    )
    web.pages |= {"wiki.test/a": "inside", "news.test/": '<a href="http://wiki.test/back">x</a>'}
    reader.links("http://wiki.test/", goal="inside")
    assert {request.url.path for request in web.asked} == {"/", "/a", "/robots.txt"}
    assert web.reached == {"10.0.0.5", PUBLIC}


def test_a_feed_that_was_public_may_not_turn_private(web, reader, monkeypatch):
    item = "<item><title>A</title><link>http://wiki.test/</link></item>"
    web.pages["news.test/feed"] = f'<rss version="2.0"><channel>{item}</channel></rss>'
    (id,) = reader.add("http://news.test/feed")
    monkeypatch.setattr(webbrowser, "open", pytest.fail)
    with pytest.raises(InputError, match="private address"):
        reader.open(id, browser=True)
    web.hosts["news.test"] = ["10.0.0.9"]
    assert "private address" in reader.update().faults["http://news.test/feed"]
    assert web.reached == {PUBLIC}


@pytest.mark.parametrize("address", ["file:///etc/hostname", "ftp://news.test/", "http://"])
def test_only_http_and_https(web, reader, address):
    web.pages["news.test/"] = f'<a href="{address}">x</a><a href="javascript:x()">x</a>'
    web.pages["news.test/away"] = httpx.URL(address.replace("http://", "gopher://x"))
    assert reader.links("http://news.test/", goal="x") == []
    for typed in (address, "http://news.test/away"):
        with pytest.raises(InputError, match="not an http or https"):
            reader.add(typed)


def test_a_password_stays_with_its_site(web, reader):
    web.pages |= {"wiki.test/": httpx.URL("http://news.test/"), "news.test/": "text"}
    reader.add("http://me:secret@wiki.test/")
    assert {r.url.host for r in web.asked if "authorization" in r.headers} == {"10.0.0.5"}

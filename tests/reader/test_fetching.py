import asyncio
import gzip
import time

import pytest

from sortal import InputError
from sortal.base import limits
from sortal.reader import addresses, fetching


def test_robots_txt_is_obeyed_and_read_once(site, reader):
    site.put("/robots.txt", "User-agent: *\nAllow: /\n\nUser-agent: sortal\nDisallow: /*/secret")
    site.put("/a/secret", "bicycles")
    site.put("/moved", "", 301, Location="/a/secret")
    links = reader.links(site.put("/", "<a href=a/secret>x</a><a href=moved>y</a>"), goal="x")
    assert [link.unvisited for link in links] == ["robots.txt forbids it"] * 2
    assert [request.path for request in site.requests] == ["/robots.txt", "/", "/moved"]
    assert site.requests[1].headers["User-Agent"].startswith("Sortal/")


def test_a_failing_robots_txt_allows_nothing(site, reader):
    site.put("/robots.txt", "", 503)
    with pytest.raises(InputError, match="503 for robots"):
        reader.add(site.put("/", "text"))
    assert site.paths == []


def test_a_crawl_delay_is_kept(site, reader):
    site.put("/robots.txt", "User-agent: *\nCrawl-delay: 0.2")
    started = time.monotonic()
    reader.links(site.put("/", "<a href=a>x</a><a href=b>y</a>"), goal="x")
    assert time.monotonic() - started >= 0.4


@pytest.mark.parametrize("header", ["ETag", "Last_Modified"])
def test_requests_are_conditional(site, reader, header):
    body = '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>A</title></entry></feed>'
    reader.add(site.put("/feed", body, **{header: "Mon, 04 Jan 2027 10:00:00 GMT"}))
    assert reader.update() == reader.update() == ([], [], {})
    assert [r.status for r in site.requests if r.path == "/feed"] == [200, 304, 304]


def dripping(opening):
    def answer(request):
        request.wfile.write(opening)
        for _ in range(2000):
            request.wfile.write(b"x")
            time.sleep(0.02)

    return answer


@pytest.mark.parametrize(
    ("body", "options", "fault"),
    [
        ("", {"status": 500}, "answered 500"),
        ("", {"status": 302, "Location": "/bad"}, "redirects more than 5"),
        ("<p>Domain for sale", {}, "no longer RSS or Atom"),
        (b"x" * 20_000, {}, "over 10,000 bytes"),
        (gzip.compress(b"x" * 10**6), {"Content_Encoding": "gzip"}, "over 10,000 bytes"),
        (b"x", {"Content_Encoding": "gzip, gzip"}, "packed"),
        (b"not packed", {"Content_Encoding": "gzip"}, "broke off"),
        (b"x", {"Content_Type": "video/mp4"}, "not text"),
        (dripping(b"HTTP/1.1 200 OK\r\n\r\n"), {}, "too long"),
        (dripping(b"HTTP/1.1 200 OK\r\nX: "), {}, "too long"),
        (lambda request: request.wfile.write(b"nonsense\r\n\r\n"), {}, "broke off"),
    ],
    ids=range(11),
)
def test_one_dead_feed_stops_no_other(site, reader, monkeypatch, body, options, fault):
    bad, good = site.feed("/bad", "Old"), site.feed("/good", "One")
    reader.add(bad), reader.add(good)
    monkeypatch.setattr(limits, "FETCHED_BYTES", 10_000)
    monkeypatch.setattr(limits, "FETCH_SECONDS", 1.5)
    site.put("/bad", body, **options)
    site.feed("/good", "One", "Two")
    new, _, faults = reader.update()
    assert (len(new), list(faults)) == (1, [bad])
    assert fault in faults[bad] == reader.sources()[0]["fault"]
    site.feed("/bad", "Old")
    assert not reader.update().faults
    assert reader.sources()[0]["fault"] is None


def test_a_site_that_is_down(serve_site, reader, run):
    reader.add(address := (site := serve_site()).feed("/feed", "One"))
    site.shutdown(), site.server_close()
    outcome = run("reader", "update")
    assert (outcome.status, outcome.out) == (2, "0 new items.\n")
    assert f"Cannot fetch {address}: cannot connect" in outcome.err


def test_a_certificate_must_be_for_the_name(serve_site, authority, reader):
    for name in ("localhost", "127.0.0.1"):
        (site := serve_site(authority.issue_cert(name))).put("/", "text")
        address = f"https://localhost:{site.server_port}/"
        if name == "localhost":
            assert len(reader.add(address)) == 1
        else:
            with pytest.raises(InputError, match="certificate"):
                reader.add(address)


def test_the_environments_proxy_is_used(site, reader, monkeypatch):
    public = addresses.Destination(["127.0.0.1"], addresses.Zone.PUBLIC)
    monkeypatch.setattr(fetching, "destination", lambda *_: public)
    monkeypatch.setenv("http_proxy", site.root)
    site.put("http://news.test/", "through the proxy")
    assert reader.open(*reader.add("http://news.test/")).text == "through the proxy"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("café".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ("<meta charset=cp1252>café".encode("cp1252"), "text/html"),
        ("café".encode("utf-8-sig"), "text/html; charset=latin1"),
        ("café".encode(), "text/plain"),
    ],
)
def test_charsets(site, reader, body, kind):
    assert reader.open(*reader.add(site.put("/", body, Content_Type=kind))).text == "café"


def test_a_body_that_spells_a_files_name_is_only_text(site, reader, write):
    path = write("feed.xml", '<rss version="2.0"><item><title>Secret</title></item></rss>')
    assert reader.open(*reader.add(site.put("/", str(path)))).text == str(path)


def test_it_works_inside_an_event_loop(site, reader):
    async def in_a_notebook():
        return reader.add(site.feed("/feed", "One"))

    assert asyncio.run(in_a_notebook()) == [1]

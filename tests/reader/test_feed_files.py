"""Feeds and OPML as people save them, and as servers send them."""

import pytest

from sortal.base.errors import InputError

FEED = '<rss version="2.0"><channel><item><title>{}</title></item></channel></rss>'
DECLARATION = '<?xml version="1.0" encoding="{}"?>\n'
RUSSIAN = FEED.format("Привет")


def titles(reader):
    return [item.title for item in reader.unread()]


def opml(*addresses, head=""):
    outlines = "".join(f'<outline xmlUrl="{address}"/>' for address in addresses)
    return f'<opml version="2.0"><head>{head}</head><body>{outlines}</body></opml>'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("feed", (DECLARATION.format("UTF-8") + RUSSIAN).encode("utf-8-sig")),
        ("feed.rss.txt", RUSSIAN.encode()),
        ("feed.rss", (DECLARATION.format("UTF-8") + RUSSIAN).encode("utf-16")),
        ("feed.rss", ("\n" + DECLARATION.format("windows-1251") + RUSSIAN).encode("cp1251")),
    ],
)
def test_a_saved_feed(reader, write, name, content):
    reader.add(write(name, content))
    assert titles(reader) == ["Привет"]


def test_a_file_in_another_encoding_than_it_says(reader, write):
    path = write("feed.rss", (DECLARATION.format("UTF-8") + RUSSIAN).encode("cp1251"))
    with pytest.raises(InputError, match=r"line 2, .*--encoding"):
        reader.add(path)
    reader.add(path, encoding="cp1251")
    assert titles(reader) == ["Привет"]


def test_one_bad_byte_from_a_server_spoils_no_other(site, reader):
    body = FEED.format("Crème X").encode().replace(b"X", b"\xc3")
    reader.add(site.put("/f", body, Content_Type="application/rss+xml"))
    assert titles(reader) == ["Crème \ufffd"]


def test_opml_as_programs_export_it(reader, write, caplog):
    addresses = "feed://a.test/f", "feed:https://b.test/f", "me:secret@c.test/f"
    reader.add(write("subscriptions", opml(*addresses, head="<title/>")))
    assert [own["address"] for own in reader.sources()] == ["http://a.test/f", "https://b.test/f"]
    assert "Skipped 'c.test/f'" in caplog.text
    with pytest.raises(InputError, match="lists no feed"):
        reader.add(write("none.opml", opml()))


def test_opml_is_not_garbled(reader, write):
    path = write("feeds.opml", opml("http://a.test/café").encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        reader.add(path)
    reader.add(path, encoding="cp1252")
    assert reader.sources()[0]["address"] == "http://a.test/caf%C3%A9"


def test_links_after_a_script_that_closes_itself(site, reader):
    page = site.put("/", '<script src="a.js"/><a href="/hours">Opening hours</a>')
    assert [link.text for link in reader.links(page, goal="hours", pages=0)] == ["Opening hours"]


def test_a_feed_that_is_cut_short_is_named(site, reader, write, caplog):
    reader.add(write("sloppy.rss", FEED.format("Fish & chips")))
    assert not caplog.text
    cut = FEED.format("Soup").replace("</channel></rss>", "<item><tit")
    reader.add(write("cut.rss", cut))
    assert sorted(titles(reader)) == ["Fish & chips", "Soup"]
    assert "cut.rss is cut short" in caplog.text
    reader.add(address := site.put("/f", cut, Content_Type="application/rss+xml"))
    site.put("/f", cut.replace("Soup", "Stew"), Content_Type="application/rss+xml")
    reader.update()
    assert caplog.text.count(f"{address} is cut short") == 2

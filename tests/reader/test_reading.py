import sqlite3
import time

import numpy as np
import polars as pl
import pytest

import sortal
from sortal import InputError

TITLES = (
    "Sourdough bread with a rye starter",
    "The election results are in",
    "Touring the Alps by tandem bicycle",
    "Baking rye bread in the rain",
    "New gears for the touring bicycles",
    "Turnout at the election was low",
)


@pytest.fixture
def news(site, reader):
    reader.add(site.feed("/feed", *TITLES))
    return reader


def ids(items):
    return [item.id for item in items]


def test_ratings_order_the_list(news, run):
    assert ids(news.unread()) == [1, 2, 3, 4, 5, 6]
    assert run("reader", "like", 3).out == "Rated 1 item 5 of 5.\n"
    run("reader", "rate", 2, 1)
    listed = run("reader", "list", "--json").json
    assert (listed[0]["id"], listed[-1]["id"], len(listed)) == (5, 6, 4)
    assert set(listed[0]["words"]) == {"touring", "bicycles"}
    assert "touring" in run("reader", "list").out
    run("reader", "dislike", 3), run("reader", "rate", 2, 4)
    assert ids(news.unread())[::3] == [6, 5]


def test_dislikes_alone_push_the_like_of_them_down(news):
    news.rate(1, 1)
    assert ids(news.unread())[-1] == 4


def test_opening_is_mild_interest(news, run):
    assert TITLES[0] in run("reader", "open", 1).out
    assert ids(news.unread())[0] == 4
    news.rate(3, 5)
    assert ids(news.unread())[:2] == [5, 4]
    news.rate(2, 1), news.open(2)
    assert ids(news.unread())[-1] == 6


def test_topics_are_apart_and_start_from_an_interest(news, run):
    run("reader", "topic", "bikes", "the history of the bicycle")
    run("reader", "topic", "food", "breads")
    assert set(ids(news.unread("Bikes"))[:2]) == {3, 5}
    news.rate(1, 1, "bikes")
    assert set(ids(news.unread("food"))[:2]) == {1, 4}
    assert "Name one of the topics" in run("reader", "list").err
    assert (
        "no topic 'bike', only 'bikes' and 'food'" in run("reader", "list", "--topic", "bike").err
    )
    assert [own["rated"] for own in run("reader", "topic", "--json").json] == [1, 0]
    assert "give none" in run("reader", "topic", "food", "--language", "klingon").err


def test_a_profile_prints_as_a_query_that_search_takes(news, run):
    assert "Nothing is known yet" in run("reader", "profile").err
    news.rate([3, 5], 5), news.rate([2, 6], 1)
    query = run("reader", "profile").out.strip()
    assert all(word in query for word in ("touring", "bicycle", "tandem", "AND NOT election"))
    assert " the " not in query
    assert sorted(sortal.SearchIndex(TITLES).query(query, boolean=True).ids) == [2, 4]


def test_a_simulated_reader_does_far_better_than_chance(reader, topics, tmp_path):
    texts, labels = topics(400, 10)
    pl.DataFrame({"text": texts}).write_csv(tmp_path / "items.csv")
    added = reader.add(tmp_path / "items.csv")
    liked = {id: label < "label002" for id, label in zip(added, labels, strict=True)}
    for id in added[:20]:
        reader.rate(id, 5 if liked[id] else 1)
    assert np.mean([liked[item.id] for item in reader.unread()]) > 0.8  # and 0.2 by chance


def test_entries_come_once_and_keep_their_ratings(site, news, run):
    news.rate(1, 5)
    address = site.feed("/feed", "Corrected", *TITLES[1:], "Late news")
    assert run("reader", "update", "--json").json["new"] == [7]
    assert news.add(address) == []
    assert len(news.sources()) == 1
    run("reader", "remove", address)
    assert [(item.title, rating) for item, rating in news.ratings()] == [(TITLES[0], 5)]
    assert news.update() == ([], [], {})


def test_a_feed_that_moves_brings_nothing_twice(site, news):
    site.put("/feed", "", 301, Location=site.feed("/moved", *TITLES))
    assert news.update() == ([], [], {})


def test_atom_entries(site, reader):
    entries = (
        '<entry><id>1</id><title type="html">A &amp;amp; B</title><link href="post"/>'
        "<summary>Short</summary>"
        '<content type="html">&lt;p&gt;Whole &lt;b&gt;text</content></entry>'
        '<entry><id>2</id><title>1 &lt; 2</title><link href="post"/></entry>'
        '<entry><title>Odd</title><link href="javascript:x()"/>'
        "<updated>9999-01-01</updated></entry>"
    )
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'
    items = map(reader.open, reader.add(site.put("/blog/atom", feed)))
    post = f"{site.root}/blog/post"
    expected = [("A & B", post, "Whole text"), ("1 < 2", post, ""), ("Odd", "", "")]
    assert [item[1:4] for item in items] == expected


def rss(*items):
    return f'<rss version="2.0"><channel><item>{"</item><item>".join(items)}</item></channel></rss>'


def test_an_untidy_feed_loses_nothing(site, reader):
    feed = rss(
        "<title>Smile &#55357;&#56832;&#99999999;</title><pubDate>0000-00-00 00:00:00</pubDate>",
        "<title>Status</title><description>Up</description>",
        "<title>Status</title><description>Down</description>",
    )
    reader.add(site.put("/feed", feed))
    assert [item[1:4:2] for item in reader.unread()] == [
        ("Smile 😀\ufffd", ""),
        ("Status", "Up"),
        ("Status", "Down"),
    ]
    assert reader.update() == ([], [], {})


def test_a_feeds_secrets_stay_out_of_what_is_shown_and_shared(site, reader, run):
    feed = rss("<title>A</title><link>#a</link>", "<title>B</title><link>/log#v2</link>")
    address = site.put("/feed?token=hidden", feed).replace("//", "//me:password@")
    reader.rate(reader.add(address), 5)
    assert run("reader", "export", "--user", "me").out.split()[1:] == [f"me,{site.root}/log#v2,5"]
    site.put("/feed?token=hidden", "", 500)
    assert "password" not in f"{run('reader', 'update')}{run('reader', 'sources')}"
    reader.remove(reader.sources()[0]["address"])
    assert reader.sources() == []


def test_an_article_in_two_feeds_is_listed_once(site, news):
    news.add(site.feed("/other", *TITLES))
    news.rate(3, 5)
    assert sorted(item.title for item in news.unread()) == sorted(TITLES[:2] + TITLES[3:])


def test_a_rated_page_that_changes_is_a_new_item(site, reader):
    reader.rate(reader.add(site.put("/", "Tandems")), 5)
    assert [reader.add(site.put("/", "Football")) for _ in range(2)] == [[2], []]
    assert reader.profile().query == "tandems"


def test_every_word_of_an_interest_counts(site, reader):
    reader.add(site.feed("/feed", "Road safety week", "A new AI model", "Of the weather"))
    reader.set_topic("t", "the safety of AI")
    assert [item.score > 0.1 for item in reader.unread()] == [True, True, False]


def test_ratings_items_and_topics_can_be_taken_back(news, run):
    run("reader", "like", 1, 2, "--topic", "slip")
    run("reader", "rate", 1, 0), run("reader", "remove", 2)
    assert ids(news.unread()) == [1, 3, 4, 5, 6]
    assert run("reader", "topic", "slip", "--delete", "--json").json == []


def test_a_list_of_feeds_is_subscribed_to(reader, write):
    outlines = "".join(
        f'<outline xmlUrl="{a}"/>' for a in ("http://a.test/f", "x:y", "http://b.test/")
    )
    reader.add(write("feeds.opml", f"<opml><body>{outlines}</body></opml>"))
    assert [own["address"] for own in reader.sources()] == ["http://a.test/f", "http://b.test/"]


def test_pages_and_files(site, reader, run, write):
    page = site.put(
        "/", '<title>Home</title><link rel=alternate type="application/rss+xml" href=f>'
    )
    write("clips/a.html", "<title>A</title>Text"), write("note.txt", "One\nnote")
    write(
        "saved.rss", '<rss version="2.0"><channel><item><title>Kept</title></item></channel></rss>'
    )
    outcome = run("reader", "add", page, "missing.txt", "clips", "note.txt", "saved.rss")
    assert (outcome.status, outcome.out) == (2, "Added 4 items.\n")
    assert f"{site.root}/f" in outcome.err
    assert "missing.txt" in outcome.err
    assert {item.title for item in reader.unread()} == {"Home", "A", "One note", "Kept"}


def test_a_rating_stays_with_its_row_when_rows_move(reader, write):
    reader.add(write("t.csv", "text\nfirst\nsecond\n"))
    reader.rate(1, 5)
    assert reader.add(write("t.csv", "text\nnew\nfirst\nsecond\n")) == [3]
    assert [item.text for item, rating in reader.ratings() if rating] == ["first"]


def test_mistakes_store_nothing(news, run):
    assert "no item 99" in run("reader", "like", 1, 99).err
    assert run("reader", "rate", 1, 7).status == 2
    assert not any(rating for _, rating in news.ratings())


def test_the_database(reader, run, write):
    assert (run("reader", "list", "--json").json, reader.path.exists()) == ([], False)
    reader.set_topic("a")
    assert reader.path.stat().st_mode & 0o077 == 0
    (connection := sqlite3.connect(reader.path)).execute("pragma user_version = 99")
    connection.close()
    assert "newer Sortal" in run("reader", "list").err
    assert run("reader", "list", "--database", write("other", "x" * 200)).status == 2


@pytest.fixture
def maze(site):
    site.put("/a", "<p>Minutes of the council")
    site.put("/b", "<p>Our clubs <a href=b/deep>More</a> <a href=/>Home</a>")
    site.put("/b/deep", "<p>Tandem bicycles for hire")
    site.put("/c", "<p>Weather")
    links = "<a href=a>First</a><a href=b#top>Second</a><a href=c>Third</a><a href=b>Second</a>"
    return site.put("/", links + "<a href=out rel=nofollow>Log out</a>")


def test_links_rank_by_what_lies_behind_them(site, reader, run, maze):
    best, *rest = run("reader", "links", maze, "--goal", "hire a tandem", "--json").json
    assert (best["address"], best["leads_to"]) == (f"{maze}b", f"{maze}b/deep")
    assert (set(best["words"]), len(rest)) == ({"tandem", "hire"}, 3)
    assert site.paths[0::4] == ["/", "/b/deep"]
    assert sorted(site.paths[1:4]) == ["/a", "/b", "/c"]
    reader.set_topic("town", "council")
    assert run("reader", "links", maze).out.splitlines()[0].endswith("First")


@pytest.mark.parametrize(
    ("budget", "fetched"),
    [({"pages": 1}, ["/c"]), ({"pages": 0}, []), ({"depth": 1}, ["/a", "/b", "/c"])],
)
def test_looking_ahead_keeps_to_its_budget(site, reader, maze, budget, fetched):
    site.put("/", "<a href=a>Town</a><a href=b>Clubs</a><a href=c>Forecast</a>")
    assert reader.links(maze, goal="forecast", **budget)[0].text == "Forecast"
    assert sorted(site.paths[1:]) == fetched


def test_a_menu_speaks_for_no_page(site, reader):
    menu = "<nav><a href=shop>Shop</a> <a href=p>Ticket prices</a></nav>"
    site.put("/shop", f"{menu}<p>Mugs"), site.put("/p", menu + "<p>Adults pay twelve pounds. " * 9)
    links = reader.links(site.put("/", menu), goal="ticket prices")
    assert [(link.text, link.score > 0) for link in links] == [
        ("Ticket prices", True),
        ("Shop", False),
    ]


def test_looking_ahead_ends_with_its_time(site, reader, maze):
    site.put("/a", lambda _: time.sleep(15))
    links = {link.text: link for link in reader.links(maze, goal="first", seconds=1)}
    assert links["First"].unvisited == "past the budget"


def test_only_a_relevant_change_is_reported(site, reader, run):
    def changes(*paragraphs):
        site.put("/club", "<title>Club</title><p>" + "<p>".join(paragraphs))
        return [change.text for change in reader.update().changes]

    about = "We ride tandem bicycles. We meet on Sundays."
    address = site.put("/club", f"<p>{about}<p>Visitors: 10")
    assert "Nothing is known yet" in run("reader", "watch", address).err
    reader.set_topic("bikes", "the price of a tandem bicycle")
    run("reader", "watch", address)
    assert changes("Visitors: 11", about) == []
    assert changes(f"{about} The roof of the hall is in need of a repair.") == []
    sale = "Two used tandems are for sale."
    assert changes(about, *(f"Notice {n} of the council." for n in range(50)), sale) == [sale]
    assert changes(about, sale) == changes("Down") == changes(about, sale) == []
    assert reader.unread()[0][1:4] == ("Changed: Club", address, sale)
    site.put("/club", "A new bicycle shed")
    assert "changed, for bikes: bicycle\n    A new bicycle shed" in run("reader", "update").out


def test_without_the_extra(monkeypatch, run):
    monkeypatch.setattr("sortal.base.extras.find_spec", lambda _: None)
    assert "pip install '.[reader]'" in run("reader", "list", "--database", "x").err


def test_an_unknown_source_cannot_be_removed(news):
    with pytest.raises(InputError, match="not a feed or a watched page"):
        news.remove("http://127.0.0.1/none")

import numpy as np
import pandas as pd
import polars as pl
import pytest

from sortal import InputError, Recommender
from sortal.reader.ratings import read_ratings

GENRES = ("space rockets", "cowboy saloon", "ghost castle")


def crowd(users, items, seed=0):
    """Each user likes one genre, and rates half of all items."""
    random = np.random.default_rng(seed)
    rows = [
        (f"u{user}", f"i{item}", 5 if item % 3 == user % 3 else 2)
        for user in range(users)
        for item in random.permutation(items)[: items // 2]
    ]
    return pl.DataFrame(rows, ["user", "item", "rating"], orient="row")


def genres(recommendations):
    return {int(each.item[1:]) % 3 for each in recommendations}


@pytest.mark.parametrize(("users", "items"), [(24, 30), (300, 90)])
def test_people_get_what_their_like_liked(users, items):
    ratings = crowd(users, items)
    model = Recommender().fit(*ratings)
    for user in range(6):
        found = model.recommend(f"u{user}", 2)
        own = ratings.filter(user=f"u{user}")
        assert genres(found) == {user % 3}
        assert not {each.item for each in found} & set(own["item"])
        assert set(found[0].because) <= set(own.filter(rating=5)["item"])


def test_a_handful_of_ratings():
    likes = {"u1": "ab", "u2": "abc", "u3": "xyz", "u4": "xy", "u5": "xz"}
    model = Recommender().fit(*zip(*((u, i) for u in likes for i in likes[u]), strict=True))
    assert [model.recommend(user)[0].item for user in ("u1", "u4", "u5")] == ["c", "z", "y"]


def test_nothing_is_put_down_to_people_without_evidence():
    model = Recommender().fit([*"abbcc"], [*"xyzyq"], [5] * 5)
    assert {(each.basis, *each.because) for each in model.recommend("a")} == {("popular",)}
    rows = [(u, "x", 5) for u in range(12)] + [(u, "bad", 1 + 4 * (u == 1)) for u in range(1, 12)]
    model = Recommender().fit(*zip(*rows, (2, "good", 5), strict=True))
    assert [each.item for each in model.recommend(0)] == ["good"]


def test_a_stray_rating_does_not_move_the_scale():
    ratings = crowd(24, 30)
    with pytest.raises(InputError, match="up to 45"):
        Recommender().fit(ratings["user"], ratings["item"], [45, *ratings["rating"][1:]])


def test_items_that_nobody_rated_go_by_their_text():
    texts = {f"i{item}": f"{GENRES[item % 3]} w{item}" for item in range(36)} | {"i99": "opera"}
    model = Recommender().fit(*crowd(24, 30), texts)
    found = model.recommend("u1", 2, unrated=True)
    assert {(each.item, each.basis) for each in found} == {("i31", "text"), ("i34", "text")}
    everything = [each.item for each in model.recommend("u1", 100)]
    assert everything.index("i31") < 8
    assert "i99" not in everything


def test_someone_who_likes_nothing_gets_the_popular():
    model = Recommender().fit([1, 2, 3, 3], ["a", "a", "b", "b"], [5, 4, 5, 1])
    assert model.recommend(3) == [("a", pytest.approx(2 / 3), "popular", [])]
    with pytest.raises(InputError, match="No rating is by 4"):
        model.recommend(4)


@pytest.mark.parametrize(
    ("scale", "liked", "not_liked"),
    [((1, 5), 4, 3), ((0.5, 5), 3.5, 3), ((1, 10), 7, 6), ((0, 1), 1, 0), ((-1, 1), 1, 0)],
)
def test_what_counts_as_a_like(scale, liked, not_liked):
    assert not_liked < Recommender().fit([1, 2], [1, 2], scale).liked_ <= liked


def test_the_command(run, write, reader):
    crowd(24, 30).rename({"user": "userId", "item": "Movie ID"}).write_csv("r.csv", separator=";")
    write("films.csv", "movieId,title\n" + "".join(f"i{n},{GENRES[n % 3]}\n" for n in range(33)))
    command = "reader", "recommend", "r.csv", "--user", "u2"
    assert {int(own["item"][1:]) % 3 for own in run(*command, "--top", 2, "--json").json} == {2}
    assert run(*command, "--items", "films.csv", "--unrated", "--json").json[0]["item"] == "i32"
    assert "ghost castle" in run(*command, "--items", "films.csv").out
    assert "--user" in run(*command[:3]).err
    write("bad.csv", "user,item,rating\na,b,5\n\na,c,good\n")
    assert "in row 4" in run("reader", "recommend", "bad.csv").err
    write("odd.csv", "who,item,rating\na,b,5\n")
    assert "--user-column" in run("reader", "recommend", "odd.csv").err


def test_reading_lists_share_their_ratings(site, reader, run, write):
    reader.add(site.feed("/feed", "Tandems", "Gears", "Bread"))
    reader.add(write("diary.txt", "Private"))
    reader.rate([1, 4], 5)
    exported = run("reader", "export", "--user", "=me").out
    assert exported == f"user,item,rating\n'=me,{site.root}/0,5\n"
    rows = (f"{user},{site.root}/{item},5\n" for user, item in ("a0", "a1", "b2", "c2"))
    write("friends/all.csv", "user,item,rating\n" + "".join(rows))
    assert run("reader", "recommend", "friends/*.csv", "--json").json[0]["item"] == f"{site.root}/1"


def test_a_list_of_likes_whose_lines_end_in_a_separator(write):
    assert read_ratings(write("t.csv", "user,item,\nann,x,\n")).rows() == [("ann", "x", 1)]


def test_texts_may_be_a_series_and_ratings_no_table():
    texts = pd.Series({"x": "black cats", "new": "white cats"})
    fitted = Recommender().fit(["ann", "bob"], ["x", "y"], texts=texts)
    assert [each.item for each in fitted.recommend("ann", unrated=True)] == ["new"]
    with pytest.raises(InputError, match="must be a number"):
        Recommender().fit(["ann", "bob"], ["x", "y"], [[5, 1], [5, 1]])

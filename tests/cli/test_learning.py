import shutil

import polars as pl
import pytest

import sortal


def test_learn_changes_the_model_in_place_or_writes_another(run, model, write):
    own = shutil.copy(model, "m.sortal")
    data = write("new.csv", "text,label\nMy lawyer will write,legal\nI will sue,Legal\n")
    assert "New labels: Legal" in run("learn", own, data, "-o", "other.sortal").out
    assert sortal.load(own).model.summary.documents == 420
    assert run("learn", own, data, "--json").json["documents"] == 422
    assert run("predict", own, stdin=b"I will sue").lines[0]["labels"] == ["Legal"]
    assert "before 2 more documents" in run("info", own).out


def test_forget_undoes_learn_and_a_refusal_changes_nothing(run, tickets_path, write, tmp_path):
    run("train", tickets_path, "-o", "m.sortal", "--method", "multinomial-nb", "--no-tune")
    before = (tmp_path / "m.sortal").read_bytes()
    data = write("new.csv", "id,text,label\nT-9,My lawyer will write,legal\n")
    refusal = run("forget", "m.sortal", data)
    assert (refusal.status, "such as id 'T-9'" in refusal.err) == (2, True)
    assert (tmp_path / "m.sortal").read_bytes() == before
    expected = run("predict", "m.sortal", tickets_path).out
    run("learn", "m.sortal", data)
    assert "Labels now gone: legal" in run("forget", "m.sortal", data).out
    assert run("predict", "m.sortal", tickets_path).out == expected


def test_a_model_of_whole_numbers_learns_a_new_one_from_a_file(run, write, tmp_path):
    sortal.Classifier().fit(["red", "blue"], [1, 20]).save(tmp_path / "m")
    assert run("learn", "m", write("a.csv", "text,label\ngreen,3\n"), "--json").json["labels"] == [
        1,
        3,
        20,
    ]
    assert "mix text and numbers" in run("learn", "m", write("b.csv", "text,label\npink,x\n")).err


def test_pick(run, model, tickets, tickets_path):
    expected = [tickets.ids[row] for row in sortal.load(model).pick(tickets.texts, 7)]
    command = "pick", model, tickets_path, "-n", 7
    assert [line["id"] for line in run(*command).lines] == expected
    assert [each["id"] for each in run(*command, "--json").json] == expected
    assert "Picked 7 of 420" in run(*command, "-o", "next.csv").err
    assert pl.read_csv("next.csv")["id"].to_list() == expected


@pytest.mark.parametrize(("known", "typed"), [("Spam", " spam "), (True, "true"), (7, "7")])
def test_a_label_is_found_however_it_is_typed(run, known, typed):
    other = "ham" if isinstance(known, str) else type(known)(0)
    classifier = sortal.Classifier("multinomial-nb", tune=False).fit(
        ["buy pills", "see you"], [known, other]
    )
    classifier.save("m")
    learned = run("learn", "m", "--for-label", typed, "--json", stdin=b"cheap pills").json
    assert (learned["changed"], learned["new_labels"]) == (1, [])
    assert classifier.learn(["cheap pills"], [typed]).model_id == learned["model_id"]

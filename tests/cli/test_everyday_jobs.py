"""Routing tickets from a spreadsheet and filtering mail, with the slips that people make."""

import email
import re
import shutil

import polars as pl
import pytest
import typer

import sortal
from sortal import cli

MESSAGE = "From: a@example.org\nTo: b@example.org\nMessage-ID: <1@x>\nSubject: {0}\n\n{0}\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tickets):
    folder = tmp_path_factory.mktemp("desk")
    rows = zip(tickets.texts, tickets.labels, strict=True)
    sheet = [(1000 + n, f"2026-07-{1 + n % 28:02}", *row) for n, row in enumerate(rows)]
    header = ["Ticket No.", "Date", "Description", "Team"]
    sheet = [*(tuple(map(str, row)) for row in sheet), ("Total", "420", "", "")]
    pl.DataFrame(sheet, header, orient="row").write_csv(folder / "t.csv")
    assert cli.run(["train", str(folder / "t.csv"), "-o", str(folder / "m")]) == 0
    return folder / "m"


@pytest.fixture
def desk(run, trained, tmp_path):
    return shutil.copy(trained, tmp_path / "m")


def test_one_correction_is_read_from_the_column_that_was_trained_on(run, desk, write):
    write("one.csv", "Description,Team\nA zebra ate it,livestock\n")
    assert "by the labels in 'Team'" in run("learn", desk, "one.csv").out
    write("other.csv", "Description,Should be\nA yak ate it,Billing\n")
    assert run("learn", desk, "other.csv", "--json").json["new_labels"] == []


def test_no_other_column_is_learned_in_place_of_an_empty_one(run, desk, write):
    before = desk.read_bytes()
    write("new.csv", "Description,Priority,Team\n" + "My parcel,High,\nMy bill,Low,\n" * 10)
    assert "no column with any of the known labels" in run("learn", desk, "new.csv").err
    assert "any row of 'Team'" in run("learn", desk, "new.csv", "--label", "team").err
    assert desk.read_bytes() == before


def test_unsure_rows_go_to_a_person_and_come_back(run, desk, write):
    write("new.csv", "Ticket No.,Description\n7,Please cancel my membership\n8,Hello there\n9,\n")
    assert "reach that" in run("policy", desk, "--precision", 0.9, "--fallback", "triage").out
    assert 0.3 < sortal.load(desk).model.decider.cut < 1
    run("predict", desk, "new.csv", "--unsure", "-o", "review.csv")
    review = pl.read_csv("review.csv")
    assert review["Ticket No."].to_list() == [8, 9]
    assert [review[name].is_null().to_list() for name in ("best_guess", "confidence")] == [
        [False, True]
    ] * 2
    assert [own["id"] for own in run("predict", desk, "new.csv", "--unsure", "--json").lines] == [
        "8",
        "9",
    ]
    assert (
        run("explain", desk, "new.csv", "--document", 7, "--json").json["label"] == "cancellation"
    )
    assert "such as 7" in run("explain", desk, "new.csv").err
    assert "cannot vouch" in run("policy", desk, "--precision", 0.9999).err


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl", "out.txt", "out/"])
def test_the_closing_line_counts_the_unsure(run, desk, write, small_batches, output):
    write(
        "new.csv", "Description\n" + "Please cancel my membership\nzzzz\nMy parcel is late\n" * 40
    )
    for more, written, unsure in (
        ([], 120, 40),
        (["--unsure"], 40, 40),
        (["--keep", "cancellation"], 40, 0),
    ):
        done = run("predict", desk, "new.csv", "-o", output, *more)
        assert done.err.endswith(f"Wrote {written} predictions to {output}, {unsure} unsure.\n")


def test_only_a_table_on_standard_output_has_a_closing_line(run, desk):
    lines = b"Please cancel my membership\n\n"
    assert (
        run("predict", desk, "--format", "table", stdin=lines).err == "2 predictions, 1 unsure.\n"
    )
    assert not run("predict", desk, stdin=lines).err


def test_training_says_what_a_cut_would_buy(run, desk):
    assert "With --precision 0.9 it would answer" in run("info", desk).out


def test_learning_adds_no_label_by_a_slip(desk):
    classifier = sortal.load(desk).set_policy(fallback="triage")
    before = classifier.classes_.tolist()
    classifier.learn(["A yak ate it", "Hello there"], ["BILLING", "triage"])
    assert classifier.classes_.tolist() == before
    assert classifier.explain("A yak ate it", "Billing").label == "billing"


def test_joined_tags_from_python_are_pointed_out(caplog):
    tags = ["oil", "gas", "oil, gas", "gas, ship", "ship", "ship, oil"] * 2
    sortal.Classifier(tune=False).fit(tags, tags)
    assert "is taken for one label" in caplog.text


def test_a_message_is_one_document_however_it_is_given(run, write):
    for label, words in (("spam", "cheap pills"), ("ham", "meeting notes")):
        for number in range(3):
            write(f"mail/{label}/{number}.eml", MESSAGE.format(f"{words} {number}"))
    run("train", "mail", "-o", "m", "--no-tune")
    message = write("ham.eml", MESSAGE.format("cheap pills")).read_bytes()
    assert [own["labels"] for own in run("predict", "m", stdin=message).lines] == [["spam"]]
    assert ",spam," in run("predict", "m", "--format", "csv", stdin=message).out
    assert run("explain", "m", "ham.eml", "--json").json["label"] == "spam"
    classifier, parsed = sortal.load("m"), email.message_from_bytes(message)
    assert [classifier.categorize(own).labels for own in (message, parsed)] == [["spam"]] * 2
    for own in (message.decode(), parsed):
        assert classifier.filter_mail(own).startswith(b"X-Sortal-Label: spam")
    with pytest.raises(sortal.InputError, match="Decode it"):
        classifier.categorize(b"cheap pills")
    mailbox = (b"From a Mon Jan  4 10:00:00 2027\n" + message + b"\n") * 2
    assert "Only the first" in run("mail", "m", stdin=mailbox).err


def commands():
    for name, command in typer.main.get_command(cli.application()).commands.items():
        yield [name]
        yield from ([name, own] for own in getattr(command, "commands", ()))


@pytest.mark.parametrize("command", [[], *commands()], ids=" ".join)
def test_every_help_is_whole_and_has_an_example(run, command):
    text = run(*command, "--help").out
    assert "Example" in text
    assert not re.search(r"[a-z]\.\.\.\n|{|<\w", text)


def test_an_option_is_given_in_the_same_way_to_every_command():
    root, ways = typer.main.get_command(cli.application()), {}
    for command in root.commands.values():
        for own in getattr(command, "commands", {"": command}).values():
            for option in (each for each in own.params if each.param_type_name == "option"):
                ways.setdefault(option.opts[0], set()).add((option.is_flag, option.multiple))
    assert [name for name, own in ways.items() if len(own) > 1] == []


def test_common_options_come_first(run):
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", run("train", "--help").out, re.MULTILINE)
    assert options[:5] == ["--output", "--text", "--label", "--precision", "--embed"]


def test_an_error_names_options_as_typed_and_files_as_they_are(run, desk, write):
    assert "--min-confidence " in run("predict", desk, "--min-confidence", 7, stdin=b"a").err
    for name in ("new_rows.csv", "label_map.csv", "my_rows"):
        write(name, "Description\nMy parcel\n")
        refusal = run("predict", desk, name, "-o", name, "--format", "csv").err
        assert f"-o {name} would overwrite" in refusal

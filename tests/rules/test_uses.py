import numpy as np
import pytest

import sortal
from sortal import Classifier, InputError, OptionError, SortalError


def test_rules_alone(run, write):
    write("a.rules", "billing: refund\r\nLegal: lawyer\r\nlegal: judge\r\n")
    assert run("train", "--rules", "a.rules").status == 0
    lines = run("predict", "a.sortal", stdin=b"refund\njudge my refund\nhello\n\n").lines
    assert [(line["labels"], line["unsure"]) for line in lines] == [
        (["billing"], None),
        (["billing", "legal"], None),
        ([], "no rule holds"),
        ([], "empty text"),
    ]
    assert (
        run("info", "a.sortal", "--only-rules").out
        == "billing: refund\nLegal: lawyer\nlegal: judge\n"
    )
    assert "Fired, outright: billing: refund" in run("explain", "a.sortal", "a refund").out
    assert "cannot learn" in run("learn", "a.sortal", "--for-label", "x", stdin=b"hi").err


def test_where_otherwise_is_ruled_out_no_other_label_steps_in():
    classifier = Classifier(rules="a:x\nb: y\nnot c: z\notherwise: c").fit_rules()
    assert classifier.categorize("z").unsure == "no rule holds"
    assert classifier.relabel({"c": None}).categorize("hello").unsure == "no rule holds"


@pytest.mark.parametrize(
    ("rules", "more", "message"),
    [
        ("a: x y", [], "a.rules: Line 1, column 6"),
        ("# nothing", [], "no rule"),
        ("a +1: x", [], "threshold a: 5"),
        ("a: x", ["--ngrams", "2"], "no use for ngrams"),
        ("a: x", ["-o", "a.rules"], "overwrite an input"),
    ],
)
def test_mistakes(run, write, rules, more, message):
    done = run("train", "--rules", write("a.rules", rules).name, *more)
    assert (done.status, message in done.err) == (2, True)


@pytest.mark.parametrize("method", ["tree", "ripper"])
@pytest.mark.parametrize("options", [[], ["--stem", "english", "--stop-words", "english"]])
def test_learned_rules_are_edited_and_run(run, write, tickets_path, method, options):
    def labels(model):
        return run("predict", model, tickets_path).lines

    run("train", tickets_path, "--method", method, *options, "-o", "learned")
    write("own.rules", "legal: zzz\n" + run("info", "learned", "--only-rules").out)
    run("train", "--rules", "own.rules", "-o", "edited")
    pairs = list(zip(labels("edited"), labels("learned"), strict=True))
    assert all(own["labels"] == other["labels"] for own, other in pairs if not other["unsure"])
    assert run("predict", "edited", stdin=b"zzz").lines[0]["labels"] == ["legal"]


def test_rules_override_by_a_field_that_is_not_learned(run, write, tickets):
    rows = (
        f'writer{n}@example.org,"{t}",{y}'
        for n, (t, y) in enumerate(zip(tickets.texts, tickets.labels, strict=True))
        if '"' not in t
    )
    write("t.csv", "\n".join(["From,message,label", *rows]))
    write("a.rules", "Legal: from:/^legal@/\nBILLING: zebra\nnot bug: crashes")
    trained = run("train", "t.csv", "--rules", "a.rules", "-o", "m", "--json").json
    assert {"Legal", "billing"} < set(trained["labels"])
    assert "BILLING" not in trained["labels"]
    assert "example" not in sortal.load("m").model.index.feature_names()

    write(
        "new.csv", "message,from\nWhere is my parcel,legal@x\n,legal@x\nzebra,a\nthe app crashes,a"
    )
    lines = run("predict", "m", "new.csv").lines
    assert [line["labels"] for line in lines[:3]] == [["Legal"], ["Legal"], ["billing"]]
    assert next(iter(lines[3]["scores"])) == "bug" != lines[3]["labels"][0]
    write("other.csv", "message,sender\nhello,legal@x")
    assert "no column 'from', which the rules test" in run("predict", "m", "other.csv").err

    why = sortal.load("m").explain({"from": "legal@x", "message": "my parcel"})
    assert (why.label, why.fired[0].name, why.fired[0].spans) == (
        "Legal",
        "line 1",
        [(0, 6, "from")],
    )


def test_the_estimate_counts_the_rules(topics):
    texts, labels = topics(300, 3)
    assert Classifier().fit(texts, labels).estimate_.accuracy > 0.95
    assert Classifier(rules="label000: not zzz").fit(texts, labels).estimate_.accuracy == 1 / 3


def test_several_labels_are_added_and_forbidden(topics):
    texts, labels = topics(200, 3, multilabel=True)
    classifier = Classifier(rules="urgent: asap\nnot label001: joke\n").fit(texts, labels)
    text = "t0w1 t0w1 t0w2 t1w1 t1w1 t1w2"
    assert sorted(classifier.categorize(text).labels) == ["label000", "label001"]
    assert sorted(classifier.categorize(f"{text} asap joke").labels) == ["label000", "urgent"]


def shouting(count, seed):
    """Only the case of the letters tells the labels apart."""
    words = np.random.default_rng(seed).choice(["red", "green", "blue", "grey", "pink"], (count, 6))
    texts = [" ".join(own).upper() if n % 2 else " ".join(own) for n, own in enumerate(words)]
    return texts, ["calm", "angry"] * (count // 2)


@pytest.mark.parametrize(
    "options", [{}, {"method": "multinomial-nb", "tune": False}, {"method": "knn"}]
)
def test_hits_are_features_whose_weights_are_learned(tmp_path, options):
    rules = "[LOUD] calm +9: capitals = 1\n"  # whatever the writer thought
    Classifier(rules=rules, **options).fit(*shouting(200, 0)).save(tmp_path / "m")
    classifier = sortal.load(tmp_path / "m")
    assert (
        classifier.score(*shouting(100, 1))
        > 0.9
        > Classifier().fit(*shouting(200, 0)).score(*shouting(100, 1))
    )
    why = classifier.explain("RED BLUE")
    assert (why.label, why.terms[0].term, why.fired[0].overrides) == ("angry", "[LOUD]", False)
    assert why.bias + sum(term.contribution for term in why.terms) == pytest.approx(why.margin)


def test_the_use_can_be_chosen():
    data = shouting(200, 0)
    assert Classifier(rules="x: capitals = 1", rules_as="features").fit(*data).predict(["A B"]) == [
        "angry"
    ]
    weighted = "threshold calm: 1\ncalm +9: capitals = 1"
    assert Classifier(rules=weighted, rules_as="overrides").fit(*data).predict(["A B"]) == ["calm"]
    with pytest.raises(OptionError, match="learns no weights"):
        Classifier("tree", rules=weighted).fit(*data)


def test_overrides_change_without_training_and_features_do_not():
    classifier = Classifier(rules="calm +1: capitals = 1").fit(*shouting(200, 0))
    classifier.set_policy(rules="odd: zebra\ncalm +1: capitals = 1").learn(["GREY SKY"], ["angry"])
    assert classifier.predict(["zebra", "RED BLUE"]).tolist() == ["odd", "angry"]
    with pytest.raises(OptionError, match="needs training"):
        classifier.set_policy(rules="calm +1: capitals > 0")


DOCUMENTS = {
    "refund my fee": "billing",
    "refund the charge": "billing",
    "refund for a lost parcel": "delivery",
    "refund for the late parcel": "delivery",
    "a parcel fee": "billing",
    "where is the parcel": "delivery",
    "hello": "billing",
}
RULES = "billing: refund\n  # note\n  or fee\n\ndelivery: parcel\n"
RULES += "billing: zebra\ndelivery: lost\notherwise: delivery\n"


def test_check():
    found = sortal.check_rules(RULES, list(DOCUMENTS), list(DOCUMENTS.values()))
    figures = [(r["line"], r["hits"], r["precision"], r["recall"]) for r in found.rules]
    assert figures == [(1, 5, 0.6, 0.75), (5, 4, 0.75, 1), (6, 0, None, 0), (7, 1, 1, 1 / 3)]
    assert (found.coverage, found.precision, found.accuracy) == (6 / 7, 4 / 6, 4 / 7)
    assert found.conflicts[0] == {
        **{"rule": "line 1", "other": "line 5", "documents": 3},
        **{"right": 1, "other_right": 2, "id": 2},
    }
    assert [(d["line"], d["why"][:7]) for d in found.dead] == [(6, "It neve"), (7, "Another")]
    assert [(m["rule"], m["id"]) for m in found.mistakes] == [
        ("line 1", 2),
        ("line 1", 3),
        ("line 5", 4),
    ]


def test_suggestions_have_the_figures_that_they_would_give(tickets):
    advice = sortal.suggest_rules(tickets.texts, tickets.labels, "Billing")
    rules = [f'billing: "{each.term}"' for each in advice.terms] + [advice.draft["rule"]]
    checked = sortal.check_rules("\n".join(rules), tickets.texts, tickets.labels).rules
    promised = [each._asdict() for each in advice.terms] + [advice.draft]
    assert [(r["precision"], r["recall"]) for r in checked] == [
        (p["precision"], p["coverage"]) for p in promised
    ]
    evidence = [each.evidence for each in advice.terms]
    assert evidence == sorted(evidence, reverse=True)


def test_an_exception_goes_below_its_rule():
    advice = sortal.suggest_rules(
        list(DOCUMENTS), list(DOCUMENTS.values()), "delivery", document=2, rules=RULES
    )
    assert (advice.fix.lines, advice.fix.below) == (["  except delivery: lost"], 3)
    assert advice.fix.rules == RULES.replace("fee\n", "fee\n  except delivery: lost\n")
    assert (advice.wider_fix.mended, advice.wider_fix.changed) == ([3], [])


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("base", ["rules", "model"])
def test_a_fix_mends_its_document_and_no_other(topics, multilabel, base):
    texts, labels = topics(150, 3, multilabel, words=10, confusion=0.4, seed=1)
    rules = "label000: t0w1\nlabel001: t1w1\n  except: n7\nlabel002: t2w1\n"
    classifier = Classifier(rules=rules + "otherwise: label000" * (not multilabel)).fit_rules()
    if base == "model":
        classifier = Classifier().fit(*topics(150, 3, multilabel, words=10, confusion=0.4))
    truth, mended = [set(own) if multilabel else {own} for own in labels], 0
    for row in range(100):
        before = [set(each.labels) for each in classifier.categorize_all(texts)]
        for label in sorted(before[row] ^ truth[row])[:1]:
            fix = sortal.suggest_rules(texts, labels, label, document=row, model=classifier).fix
            after = [
                set(r.labels) for r in classifier.set_policy(rules=fix.rules).categorize_all(texts)
            ]
            assert (label in after[row]) == (label in truth[row])
            assert after[:row] + after[row + 1 :] == before[:row] + before[row + 1 :]
            mended += 1
    assert mended > 2


def test_twins_cannot_be_parted_and_that_is_said():
    texts, labels = ["a fee", "a fee", "a box"], ["x", "y", "y"]
    advice = sortal.suggest_rules(texts, labels, "y", document=1, rules="x: fee\notherwise: y")
    assert advice.fix.changed == [0]
    with pytest.raises(InputError, match="No document has the id 'z'"):
        sortal.suggest_rules(texts, labels, "y", document="z")
    with pytest.raises(SortalError, match="Name the document"):
        sortal.suggest_rules(texts, labels, "y", rules="x: fee")


def test_the_commands(run, tickets_path):
    suggest = "rules", "suggest", tickets_path, "--for-label", "billing"
    assert "Draft rule" in run(*suggest, "-o", "a.rules").out
    assert "in place of a file" in run(*suggest, "-o", "a.rules").err
    before = run("rules", "check", "a.rules", tickets_path, "--json").json
    wrong = before["mistakes"][0]["id"]
    done = run(*suggest, "--document", wrong, "--rules", "a.rules", "-o", "b.rules")
    assert "No other document changes" in done.out
    after = run("rules", "check", "b.rules", tickets_path, "--json").json
    assert after["rules"][0]["excepted"] == 1
    assert after["precision"] > before["precision"]
    assert after["recall"] == before["recall"]


@pytest.mark.parametrize("document", [2, 3])
def test_no_proposed_rule_holds_a_long_number(document):
    texts = ["refund my order", "parcel is late", "refund 4111111111111111 parcel", "refund parcel"]
    labels = ["billing", "delivery", "billing", "billing"]
    labels[document] = "delivery"
    rules = "billing: refund\notherwise: delivery\n"
    advice = sortal.suggest_rules(texts, labels, "delivery", document=document, rules=rules)
    assert "4111" not in advice.fix.rules
    assert Classifier(rules=advice.fix.rules).fit_rules().predict(texts)[document] == "delivery"

import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import sortal
from sortal import Classifier, InputError, OptionError, Vectorizer
from sortal.rules import RuleBook, parse
from sortal.rules.conditions import Joined, Not
from sortal.rules.rulebook import Rule

SHAPES = ["small red circle", "large red circle", "small red triangle", "large blue circle"]


@pytest.fixture(params=["tree", "ripper"])
def method(request):
    return request.param


@pytest.mark.parametrize("prune", [False, True])
def test_worked_example(method, prune):
    classifier = Classifier(method, tune=False, prune=prune).fit(SHAPES, [["yes"], ["yes"], [], []])
    assert classifier.learned_rules().rules[0][:2] == parse("yes: red & circle").rules[0][:2]
    assert classifier.queries() == {"yes": "red AND circle"}
    assert classifier.explain("a red circle").rule == "red and circle  # 2 of 2 right"
    labels = ["yes", "yes", "no", "no"]
    assert (
        Classifier(method, tune=False, prune=prune).fit(SHAPES, labels).predict(SHAPES).tolist()
        == labels
    )


def test_the_first_test_is_scikit_learns(topics):
    texts, labels = topics(600, 4, confusion=0.5)
    vectorizer = Vectorizer(tf="binary", idf="none", normalize=False)
    oracle = DecisionTreeClassifier(criterion="entropy", max_depth=1)
    oracle.fit(vectorizer.fit_transform(texts), labels)
    classifier = Classifier("tree", tune=False, prune=False).fit(texts, labels)
    root = vectorizer.get_feature_names_out()[oracle.tree_.feature[0]]
    assert str(classifier.learned_rules().rules[0]).split()[1] == root
    assert classifier.score(texts, labels) == 1


def test_pruning_recovers_a_concept_from_noise(method):
    random = np.random.default_rng(0)
    has = random.random((3000, 40)) < 0.3
    texts = [" ".join(["x", *(f"w{word}" for word in np.flatnonzero(row))]) for row in has]
    truth = has[:, 0] & has[:, 1] | has[:, 2] & has[:, 3] & ~has[:, 4]
    noisy = [["a"] * int(own) for own in truth ^ (random.random(3000) < 0.03)]
    pruned, whole = (
        Classifier(method, tune=False, prune=p).fit(texts, noisy) for p in (True, False)
    )
    assert pruned.score(texts, [["a"] * int(own) for own in truth]) > 0.99
    assert len(pruned.learned_rules().rules) <= 6 < len(whole.learned_rules().rules)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"tune": False, "ngrams": 3, "stem": "en"}, {"lowercase": False}]
)
def test_printed_rules_parse_back_to_the_same_decisions(method, tickets, multilabel, options):
    texts = [
        f"{text} 今天是阴天 Café" if len(text) % 3 else f"{text} and or not"
        for text in tickets.texts
    ]
    labels = [
        f'{label} "x"' if len(text) % 3 else "otherwise"
        for text, label in zip(tickets.texts, tickets.labels, strict=True)
    ]
    labels = [[label, "all"] for label in labels] if multilabel else labels
    classifier = Classifier(method, **options).fit(texts[:300], labels[:300])
    book = classifier.learned_rules()
    parsed, expected = parse(str(book)).predict(texts), list(classifier.predict(texts))
    assert len(book.rules) > 5
    assert (
        list(map(sorted, parsed)) == list(map(sorted, expected))
        if multilabel
        else parsed == expected
    )


def test_a_search_engine_finds_what_the_model_assigns(method, topics):
    texts, labels = topics(600, 3, multilabel=True, confusion=0.2)
    classifier = Classifier(method, tune=False, ngrams=2).fit(texts, labels)
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table texts using fts5(text)")
    database.executemany("insert into texts values (?)", zip(texts))
    for label, query in classifier.queries().items():
        found = database.execute(
            "select rowid - 1 from texts(?)", [query.replace("AND NOT", "NOT")]
        )
        assigned = [row for row, given in enumerate(classifier.predict(texts)) if label in given]
        assert sorted(row for (row,) in found) == assigned
    database.close()


CONDITIONS = st.recursive(
    st.text(min_size=1) | st.sampled_from(["and", "NOT", "a-b"]),
    lambda parts: (
        st.builds(Not, parts)
        | st.builds(
            Joined,
            st.sampled_from(["and", "or"]),
            st.lists(parts, min_size=2, max_size=3).map(tuple),
        )
    ),
)


@given(st.text(), CONDITIONS, st.none() | st.text())
def test_any_rule_is_printed_as_it_is_read(label, condition, otherwise):
    text = str(RuleBook((Rule(label, condition),), otherwise))
    assert all(line.isprintable() for line in text.split("\n"))
    book = parse(text)
    assert (str(book), book.rules[0].label, book.otherwise) == (text, label, otherwise)


def test_the_language():
    book = parse(
        '# grain\n\nwheat: Wheat & !(corn | "soy  bean")  # why\ngrain: wheat or corn and crop'
    )
    assert book.predict(["WHEAT", "wheat, soy bean", "corn"]) == [["grain", "wheat"], ["grain"], []]
    assert parse("a: x\nb: x or y\notherwise: c").predict(["x", "y", ""]) == ["a", "b", "c"]
    with pytest.raises(InputError, match="Line 2, column 10"):
        parse("a: x\nb: x and or")


@pytest.mark.parametrize(
    "options", [{"char_ngrams": 3}, {"thresholds": "rcut"}, {"lsi": 5}, {"max_size": 10**6}]
)
def test_what_rules_cannot_take(method, options):
    with pytest.raises(OptionError):
        Classifier(method, **options).fit(None, None)


def test_only_rule_learners_have_rules():
    with pytest.raises(OptionError, match="Only tree and ripper"):
        sortal.Classifier(tune=False).fit(SHAPES, [1, 1, 0, 0]).learned_rules()


def test_an_ignored_label_has_no_query(method, topics):
    classifier = Classifier(method, tune=False).fit(*topics(300, 3, multilabel=True))
    assert set(classifier.relabel({"label000": None}).queries()) == {"label001", "label002"}

"""With a small encoder made here, which knows that some words mean the same."""

import json
import shutil

import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import sortal
from sortal import Classifier, ModelFileError, OptionError
from sortal.corpus.documents import as_documents
from sortal.index.encoder import find_encoder

FAMILIES = {
    "pets": ["pets", "dog", "cat", "puppy", "kitten", "hamster"],
    "money": ["money", "fee", "cash", "refund", "coin", "wage"],
    "weather": ["weather", "rain", "snow", "storm", "fog", "wind"],
}
WORDS = ["[UNK]", "[CLS]", "[SEP]", "the", *(w for family in FAMILIES.values() for w in family)]
TABLE = np.random.default_rng(0).normal(0, 0.1, (len(WORDS), 8)).astype(np.float32)
TABLE[np.arange(4, len(WORDS)), np.arange(len(WORDS) - 4) // 6] += 1
SEEN = [(f"the {word}", name) for name, family in FAMILIES.items() for word in family[1:4]]
UNSEEN = [(word, name) for name, family in FAMILIES.items() for word in family[4:]]


def columns(rows):
    return [list(column) for column in zip(*rows, strict=True)]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 2], "cls": ["[CLS]", 1]},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(TABLE, "table")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 14)])
    onnx.save(model, folder / "model.onnx")
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 10}')
    return folder


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """Serves that encoder under any name of the owner "Xenova", and lists what was downloaded."""
    downloads, cache = [], tmp_path / "cache" / "snapshots" / "abc123"
    cache.mkdir(parents=True)

    def fetch(name, file, revision, local_files_only):
        if not local_files_only and name.startswith("Xenova/") and (folder / file).exists():
            downloads.append(revision)
            shutil.copy(folder / file, cache)
        if not name.startswith("Xenova/") or not (cache / file).exists():
            raise huggingface_hub.errors.LocalEntryNotFoundError(file)
        return cache / file

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    return downloads, cache


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_the_models_own_pooling_and_length(folder):
    def embedded(text):
        return find_encoder(folder).embed(as_documents([text]), 1)[0]

    def mean(text):
        return unit(TABLE[[1, *map(WORDS.index, text.split()), 2]].mean(axis=0))

    assert embedded("the dog") == pytest.approx(mean("the dog"), abs=1e-6)
    halves = "dog " * 6, "rain " * 6
    assert embedded("".join(halves)) == pytest.approx(unit(sum(map(mean, halves))), abs=1e-6)
    assert embedded("dog " * 10_000 + "rain " * 10_000)[[0, 2]].min() > 0.5
    assert not embedded(" ").any()
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert embedded("the dog") == pytest.approx(unit(TABLE[1]), abs=1e-6)


@pytest.mark.parametrize("options", [{}, {"tune": False}, {"method": "logistic"}])
@pytest.mark.parametrize("multilabel", [False, True])
def test_unseen_words_are_judged_by_their_meaning(folder, tmp_path, options, multilabel):
    (texts, labels), (asked, wanted) = columns(SEEN), columns(UNSEEN)
    classifier = Classifier(embed=folder, **options)
    classifier.fit(texts, [[label] for label in labels] if multilabel else labels)
    chances = classifier.predict_proba(asked)
    assert classifier.classes_[chances.argmax(axis=1)].tolist() == wanted
    assert [classifier.categorize(text).unsure for text in ("fog", " ")] == [None, "empty text"]
    classifier.save(tmp_path / "m")
    alone = [sortal.load(tmp_path / "m").predict_proba([text])[0] for text in asked]
    assert np.array_equal(alone, chances)


def test_tuning_turns_a_useless_embedding_down(folder, topics):
    data, test = (topics(400, 4, confusion=0.4, seed=seed) for seed in (0, 1))
    assert (
        Classifier(embed=folder).fit(*data).score(*test)
        > Classifier().fit(*data).score(*test) - 0.02
    )


def test_an_explanation_gives_both_shares(folder):
    classifier = Classifier(embed=folder).fit(*columns(SEEN))
    why = classifier.explain("dog kitten")
    words = sum(term.contribution for term in why.terms)
    assert why.margin == pytest.approx(classifier.decision_function(["dog kitten"]).max())
    assert why.bias + words + why.embedding == pytest.approx(why.margin)
    assert why.word_share == pytest.approx(words / (words + why.embedding))
    assert "embedding the rest" in why._repr_html_()


def test_a_curve_finds_its_encoder_once(folder, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "sortal.classifier.training.find_encoder", lambda e: asked.append(e) or find_encoder(e)
    )
    sortal.curve(*columns(SEEN + UNSEEN), "svm,logistic", shares=[0.5], folds=2, embed=folder)
    assert asked == [folder]


def test_compare_and_learn_take_the_embedding(folder):
    comparison = sortal.compare(*columns(SEEN), "svm", test=columns(UNSEEN), embed=folder)
    assert comparison.scores == {"svm": [1]}
    classifier = Classifier(embed=folder).fit(*columns(SEEN[:6])).learn(*columns(SEEN[6:]))
    assert classifier.score(*columns(UNSEEN)) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", "Label;Description\npets;dog\nmoney;\nweather;rain, snow\n"),
        ("labels.csv", "description,name\ndog,pets\nfee,money\nrain,weather\n"),
        ("labels.csv", "label\npets\nmoney\nweather\n"),
        ("labels.csv", "pets,the dog and the cat\nmoney,a fee or some cash\nweather,rain\n"),
        ("labels.txt", "pets\nmoney\n\nweather\n"),
    ],
)
def test_a_model_from_descriptions(run, folder, write, name, content):
    outcome = run("train", "--describe", write(name, content), "--embed", folder, "--json")
    assert outcome.json["labels"] == sorted(FAMILIES)
    assert sortal.load("labels.sortal").score(*columns(UNSEEN)) == 1
    assert "Add --embed" in run("train", "--describe", name).err


def test_nothing_is_downloaded_unless_asked(run, hub, write):
    downloads, cache = hub
    data = write("a.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in SEEN))
    run("train", data)
    assert downloads == []
    assert run("train", "--embed", data, "--json").json["encoder"]["revision"] == "abc123"
    downloads.clear()
    assert "(embedding)" in run("explain", "a.sortal", "fog").out
    (cache / "model.onnx").unlink()
    assert "Give --embed to download it" in run("predict", "a.sortal", stdin=b"fog").err
    assert downloads == []
    assert run("predict", "a.sortal", "--embed", stdin=b"fog").lines[0]["labels"] == ["weather"]
    assert set(downloads) == {"abc123"}
    assert "get the encoder other/model" in run("train", data, "--embed", "other/model").err


def test_a_moved_or_changed_encoder(folder, tmp_path):
    Classifier(embed=folder).fit(*columns(SEEN)).save(path := tmp_path / "m")
    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(ModelFileError, match=r"needs the encoder .*encoder.*--embed FOLDER"):
        sortal.load(path)
    assert sortal.load(path, embed=moved).score(*columns(UNSEEN)) == 1
    sortal.load(path, embed=moved).save(path)
    assert sortal.load(path).score(*columns(UNSEEN)) == 1
    tokenizer = moved / "tokenizer.json"
    tokenizer.write_text(json.dumps(json.loads(tokenizer.read_text()), indent=7))
    with pytest.raises(ModelFileError, match="differ from the encoder"):
        sortal.load(path, embed=moved)
    (moved / "model.onnx").write_text("not a graph")
    with pytest.raises(OptionError, match="Cannot run the encoder"):
        Classifier(embed=moved).fit(*columns(SEEN))

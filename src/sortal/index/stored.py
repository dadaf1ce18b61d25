"""A block of terms as it stands in a model file or a search index."""

from dataclasses import asdict
from typing import Any

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.options import flag, number, one_of, whole_number
from sortal.base.sections import Sections, as_annotated, narrow, prefixed, require
from sortal.index.index import Block
from sortal.index.language import stemmer_name
from sortal.index.options import checked_field_weight
from sortal.index.spans import PADDING, Spans
from sortal.index.terms import Terms, Tokenizer
from sortal.index.vocabulary import Vocabulary
from sortal.index.weighting import IDF, TF, Weigher, Weighting


def block_description(block: Block) -> dict[str, Any]:
    terms, weigher = block.terms, block.weigher
    plain = {"stop_words": sorted(terms.stop_words), "tokenizer": terms.tokenizer and "custom"}
    return {
        "name": block.name,
        "terms": vars(terms) | plain,
        "weighting": asdict(weigher.weighting),
        "documents": weigher.documents,
        "mean_length": weigher.mean_length,
    }


def block_sections(block: Block, order: Array | slice = slice(None)) -> dict[str, Array]:
    frequencies = {f"{block.name}.frequencies": narrow(block.weigher.frequencies[order])}
    return span_sections(block.name, block.vocabulary.spellings.take(order)) | frequencies


def span_sections(name: str, spans: Spans) -> dict[str, Array]:
    text, _, lengths = spans.packed()
    return prefixed(name, {"spellings": text[:-PADDING], "lengths": narrow(lengths)})


def restored_spans(name: str, sections: Sections, count: int | None = None) -> Spans:
    text = sections.array(f"{name}.spellings", "uint8", None)
    lengths = sections.indices(f"{name}.lengths", count, 0, len(text))
    require(lengths.sum() == len(text), f"{name}.lengths")
    return Spans.end_to_end(np.append(text, np.zeros(PADDING, np.uint8)), lengths)


def restored_block(
    stored: dict[str, Any], sections: Sections, tokenizer: Tokenizer | None
) -> Block:
    name, rules, weights = stored["name"], stored["terms"], stored["weighting"]
    lowest = whole_number("ngrams", rules["orders"][0], 1, limits.NGRAM_ORDER)
    terms = Terms(
        orders=(lowest, whole_number("ngrams", rules["orders"][1], lowest, limits.NGRAM_ORDER)),
        stop_words=frozenset(as_annotated(rules["stop_words"], list[str], "stop_words")),
        stem=None if rules["stem"] is None else stemmer_name(rules["stem"]),
        tokenizer=tokenizer if rules["tokenizer"] else None,
        field_weight=checked_field_weight(dict(rules["field_weight"])),
        **{
            key: flag(key, rules[key])
            for key in ("characters", "lowercase", "punctuation", "edges", "mask_numbers", "marks")
        },
    )
    weighting = Weighting(
        one_of("tf", weights["tf"], TF),
        one_of("idf", weights["idf"], IDF),
        flag("normalize", weights["normalize"]),
        whole_number("min_df", weights["min_df"], 1),
        number("scale", weights["scale"], 0, 1e6),
    )
    documents = whole_number("documents", stored["documents"], 1, 2**31 - 1)
    spellings = restored_spans(name, sections)
    vocabulary = Vocabulary(spellings)
    require(len(vocabulary) == len(spellings.lengths), f"{name}.spellings")
    frequencies = sections.indices(
        f"{name}.frequencies", len(vocabulary), weighting.min_df, documents
    )
    mean_length = number("mean_length", stored["mean_length"], 0, 1e12)
    return Block(name, terms, vocabulary, Weigher(weighting, frequencies, documents, mean_length))

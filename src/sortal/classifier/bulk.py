"""Predictions from files to files: in one stream, or a shard at a time, which can be resumed."""

import io
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, cast

import polars as pl

from sortal.base import progress
from sortal.base.errors import OptionError, warn
from sortal.base.files import StrPath, atomic_write, is_url, local_path
from sortal.base.options import one_of, thread_option
from sortal.base.threads import ahead
from sortal.base.wording import plural
from sortal.classifier.classifier import Classifier
from sortal.classifier.predictions import Batch, Layout, Tally, kept_labels, write_predictions
from sortal.cluster.crew import Crew, crew_for
from sortal.corpus.formats.text_file import ending
from sortal.corpus.labels import Label
from sortal.corpus.reader import Reader
from sortal.corpus.reading import batches_of
from sortal.corpus.shard_folder import ShardFolder
from sortal.corpus.shards import Shard
from sortal.corpus.writing import TABLE_FORMATS, Format, write_table

FORMATS = ("jsonl", *TABLE_FORMATS)

Opener = Callable[[], AbstractContextManager[BinaryIO]]


def predict_files(
    classifier: Classifier,
    data: StrPath,
    output: StrPath,
    format: str | None,
    keep: Label | Collection[Label] | None,
    unsure: bool,
    reading: dict[str, Any],
) -> int:
    reader = Reader(data, False, like=classifier, **reading)
    format = format or folder_format(output, reader) or PurePosixPath(output).suffix[1:].lower()
    if keep is not None and (isinstance(keep, str) or not isinstance(keep, Collection)):
        keep = [keep]
    layout = Layout(one_of("format", format, FORMATS), [] if keep is None else list(keep), unsure)
    return label_files(classifier, reader, output, layout, lambda: atomic_write(output)).written


def label_files(
    classifier: Classifier,
    reader: Reader,
    output: StrPath | None,
    layout: Layout,
    opened: Opener,
    write: Callable[[Classifier, Iterable[Batch], BinaryIO, Layout], Tally] = write_predictions,
) -> Tally:
    """Into a folder, through a cluster, or in one stream. Any but a folder goes to `opened`."""
    kept_labels(classifier.model, layout.keep)
    if output:
        _check_apart(output, reader)
    if output and folder_format(output, reader):
        return _to_folder(classifier, reader, output, layout)
    if classifier.cluster is not None:
        return _joined(classifier, reader, output, layout, opened)
    with opened() as file, progress.step("Labelling") as advance:
        return write(classifier, _batches(reader, None, 0, warn, advance), file, layout)


def folder_format(output: StrPath, reader: Reader) -> str | None:
    """The usual format of a folder's files, or None if `output` is not to be a folder."""
    place, has_shards = os.fspath(output), bool(reader.shards[0].name)
    is_bare = not PurePosixPath(place).suffix and not Path(place).exists()
    if not (place.endswith(("/", os.sep)) or (has_shards and (is_bare or Path(place).is_dir()))):
        return None
    own = ending(reader.shards[0].address)[1:]
    return own if own in ("csv", "tsv") else "parquet"  # JSON Lines would lack the text


def _check_apart(output: StrPath, reader: Reader) -> None:
    def whole(place: StrPath) -> PurePath:
        return own.resolve() if (own := local_path(place)) else PurePosixPath(place)

    target, data = whole(output), whole(reader.data)
    if any(whole(shard.address).is_relative_to(target) for shard in reader.shards):
        raise OptionError(f"-o {output} would overwrite an input. Name another.")
    if reader.shards[0].name and (target.is_relative_to(data) or target.match(str(data))):
        raise OptionError(f"-o {output} would be read with the shards next time. Name another.")


def _batches(
    reader: Reader,
    shards: Sequence[Shard] | None,
    first_id: int,
    say: Callable[[str], object],
    advance: Callable[[int], object],
) -> Iterator[Batch]:
    """Each is read while the one before is scored."""
    for corpus in ahead(batches_of(reader, shards, first_id)):
        for note in corpus.notes:
            say(note)
        yield Batch(corpus.id_series, corpus.fields, corpus.frame)
        advance(len(corpus))


def _to_folder(
    classifier: Classifier, reader: Reader, output: StrPath, layout: Layout, here: bool = False
) -> Tally:
    """Workers write their own files, unless those are wanted `here`."""
    one_of("format", layout.format, FORMATS)
    job: list[object] = [
        classifier.model_id,
        classifier.min_confidence,
        layout,
        reader.wanted,
        reader.source.sheet,
    ]
    job += [reader.source.encoding, [shard[1:] for shard in reader.shards]]
    settled = reader.for_workers()  # before anything is removed
    folder = ShardFolder(output, repr(job), layout.format, len(reader.shards))
    if folder.removed:
        warn(f"Removed {plural(folder.removed, 'file')} of another run from {output}.")
    if finished := len(reader.shards) - len(folder.unfinished):
        warn(f"Found {plural(finished, 'finished shard')} of {len(reader.shards):,} in {output}.")
    tally = Tally()
    with (
        crew_for(classifier.cluster, thread_option(classifier.threads)) as crew,
        progress.step("Labelling", len(folder.unfinished)) as advance,
    ):
        work = crew.share(_Work(classifier.alone(crew.threads), settled, layout))
        warn(*reader.take_notes())
        firsts = _first_ids(crew, work, reader, layout)
        tasks = (
            crew.run(
                _Work.label, work, reader.shards[n], firsts[n], None if here else folder.part(n)
            )
            for n in folder.unfinished
        )
        for place, (own, notes, contents) in crew.results(tasks):
            if contents:
                with atomic_write(folder.part(folder.unfinished[place])) as file:
                    file.write(contents)
            warn(*notes)
            tally = tally.plus(*own)
            advance(1)
    folder.finish()
    return tally


def _first_ids(crew: Crew, work: Any, reader: Reader, layout: Layout) -> list[int]:
    """Only JSON Lines show positions, and for those the shards must be counted first."""
    if layout.format != "jsonl" or reader.found.id:
        return [0] * len(reader.shards)
    counts = crew.gathered(crew.run(_Work.count, work, shard) for shard in reader.shards[:-1])
    return list(accumulate(counts, initial=0))


@dataclass(frozen=True)
class _Work:
    classifier: Classifier
    reader: Reader
    layout: Layout

    def count(self, shard: Shard) -> int:
        return sum(map(len, batches_of(self.reader, [shard])))

    def label(
        self, shard: Shard, first_id: int, target: str | None
    ) -> tuple[Tally, list[str], bytes]:
        """What was written, the notes and, without a target, the file's contents."""
        notes, buffer = list[str](), io.BytesIO()
        read = _batches(self.reader, [shard], first_id, notes.append, int)
        if not (first := next(read, None)):
            return Tally(), notes, b""
        with atomic_write(target) if target else nullcontext(buffer) as file:
            tally = write_predictions(self.classifier, chain([first], read), file, self.layout)
        return tally, notes, buffer.getvalue()


def _joined(
    classifier: Classifier,
    reader: Reader,
    output: StrPath | None,
    layout: Layout,
    opened: Opener,
) -> Tally:
    """A cluster's shards as one file. Until all are there, they wait in a folder beside it."""
    with ExitStack() as stack:
        if (
            output is None
            or is_url(output)
            or (Path(output).exists() and not Path(output).is_file())
        ):
            waiting = Path(stack.enter_context(TemporaryDirectory(prefix="sortal-")), "parts")
        else:
            waiting = Path(output).with_name(f".{Path(output).name[:64]}.parts")
        as_lines, written = layout.format == "jsonl", 0
        own = layout if as_lines else layout._replace(format="parquet")
        fresh = _to_folder(classifier, reader, waiting, own, here=True)
        parts = sorted(waiting.glob("part-*"))
        with opened() as file:
            if as_lines:
                for part in parts:
                    written += (lines := part.read_bytes()).count(b"\n")
                    file.write(lines)
            else:
                scans = [pl.scan_parquet(part, glob=False) for part in parts]
                written = sum(scan.select(pl.len()).collect().item() for scan in scans)
                write_table((scan.collect() for scan in scans), file, cast(Format, layout.format))
        shutil.rmtree(waiting)
    return fresh if fresh.written == written else Tally(written, None)

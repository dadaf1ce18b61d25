"""Where a pretrained encoder's files are: in a folder, or in the cache of the Hugging Face Hub."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sortal.base.errors import OptionError


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    revision: str | None = None
    download: bool = False

    @property
    def is_folder(self) -> bool:
        return Path(self.name).expanduser().is_dir()

    @property
    def place(self) -> str:
        return str(Path(self.name).expanduser().resolve()) if self.is_folder else self.name

    def find(self, file: str) -> Path | None:
        if self.is_folder:
            return path if (path := Path(self.name, file).expanduser()).is_file() else None
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(
                hf_hub_download(
                    self.name, file, revision=self.revision, local_files_only=not self.download
                )
            )
        except (errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError):
            return None
        except OSError as error:
            raise OptionError(f"Cannot fetch {file} of {self.name}: {error}") from error

    def first(self, files: Iterable[str]) -> tuple[str, Path] | None:
        return next(((file, path) for file in files if (path := self.find(file))), None)

    def settings(self, file: str) -> Any:
        """A JSON file's contents, or an empty mapping if there is no such file."""
        try:
            return json.loads(path.read_bytes()) if (path := self.find(file)) else {}
        except ValueError as error:
            raise OptionError(f"{file} of the encoder {self.name} is not JSON: {error}") from None

    def revision_of(self, path: Path) -> str | None:
        """The commit, after which the cache names its folders."""
        if self.is_folder:
            return None
        return next(inner.name for inner in path.parents if inner.parent.name == "snapshots")

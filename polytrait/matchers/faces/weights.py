"""Where pretrained weights are: in the user's own folder, or else in a cache that is filled once."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from polytrait.errors import PolytraitError

VARIABLE = "POLYTRAIT_MODELS"


@dataclass(frozen=True)
class WeightsFile:
    name: str
    repository: str | None = None  # on the Hugging Face hub


class MissingWeightsError(PolytraitError):
    """The message says where they were sought."""


def _folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(VARIABLE) or cache / "polytrait").expanduser()


def at_hand(files: Sequence[WeightsFile]) -> list[Path] | None:
    """Directly in the folder, or one folder down, as a clone of each repository would put them."""
    found = [[*_folder().glob(file.name), *sorted(_folder().glob(f"*/{file.name}"))] for file in files]
    return [paths[0] for paths in found] if all(found) else None


def obtain(files: Sequence[WeightsFile]) -> list[Path]:
    """Nothing is downloaded for someone who has named a folder."""
    if paths := at_hand(files):
        return paths
    names = " and ".join(file.name for file in files)
    if os.environ.get(VARIABLE):
        raise MissingWeightsError(f"{_folder()} ({VARIABLE}) does not hold {names}")
    if not all(file.repository for file in files):
        raise MissingWeightsError(f"{VARIABLE} must name a folder that holds {names}")
    return [_download(file) for file in files]


def _download(file: WeightsFile) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # Offline, this fails at once, where a download would try again for half a minute.
        get_hf_file_metadata(hf_hub_url(str(file.repository), file.name))
        return Path(hf_hub_download(str(file.repository), file.name, local_dir=_folder()))
    except Exception as error:  # the hub's client has no one base class for the ways that a network fails
        raise MissingWeightsError(
            f"{file.repository} could not be downloaded ({type(error).__name__})"
        ) from error

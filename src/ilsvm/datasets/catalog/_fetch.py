"""Downloads pinned by checksum, with a local mirror tried first."""

import os
import shutil
import tempfile
from pathlib import Path

from ilsvm._util import digests
from ilsvm._util.files import PathLike, atomic

from .._errors import DataError

MIRROR_VARIABLE = "ILSVM_DATA_MIRROR"
_TIMEOUT_SECONDS = 30


def fetch_file(name: str, url: str, sha256: str, folder: PathLike, *, attempts: int = 4) -> Path:
    """Make sure that `folder/name` exists with the given checksum, and return its path.

    The file comes from the folder that ILSVM_DATA_MIRROR names if it is there, and from `url`
    otherwise. It appears only once it is complete and checked. A folder filled this way is
    itself a mirror.
    """
    target, sha256 = Path(folder, name), sha256.lower()
    if target.is_file() and digests.sha256(target) == sha256:
        return target
    mirror = os.environ.get(MIRROR_VARIABLE)
    mirrored = Path(mirror, name).expanduser() if mirror else None
    with atomic(target) as scratch:
        # When the mirror itself is being filled, a bad copy in it is what we came to replace.
        if mirrored and mirrored.is_file() and mirrored.resolve() != target.resolve():
            shutil.copyfile(mirrored, scratch)
            if (found := digests.sha256(scratch)) != sha256:
                raise DataError(
                    f"{mirrored} has the wrong checksum: sha256 {found}, expected {sha256}. "
                    "Replace it, or delete it from the mirror so that it is downloaded."
                )
        else:
            try:
                _download(url, sha256, scratch, attempts)
            except (OSError, ValueError) as error:  # the errors of requests are OSErrors
                looked = f"It is not in the mirror {mirror} either. " if mirror else ""
                raise DataError(
                    f"Could not download {name} from {url}: {str(error).rstrip('.')}. {looked}To "
                    f"work offline, put the file at FOLDER/{name} and set {MIRROR_VARIABLE}=FOLDER."
                ) from error
    return target


def _download(url: str, sha256: str, scratch: Path, attempts: int) -> None:
    import pooch

    with tempfile.TemporaryDirectory(dir=scratch.parent) as folder:
        source = pooch.Pooch(
            folder, "", {"file": sha256}, {"file": url}, retry_if_failed=attempts - 1
        )
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)
        # A copy, as only its owner can read pooch's file, and a mirror is shared.
        shutil.copyfile(source.fetch("file", downloader=downloader), scratch)

"""Downloads pinned by checksum, with a local mirror tried first."""

import os
import shutil
import time
from pathlib import Path

from ilsvm._util import digests
from ilsvm._util.files import PathLike, atomic

from .._errors import DataError

MIRROR_VARIABLE = "ILSVM_DATA_MIRROR"
_TIMEOUT_SECONDS = 30
_FIRST_PAUSE_SECONDS = 1.0
# Client errors that another attempt can cure: request timeout and rate limit.
_PASSING_STATUSES = (408, 429)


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
        elif failure := _download(url, sha256, scratch, attempts):
            looked = f"It is not in the mirror {mirror} either. " if mirror else ""
            raise DataError(
                f"Could not download {name} from {url}: {failure}. {looked}"
                f"To work offline, put the file at FOLDER/{name} and set {MIRROR_VARIABLE}=FOLDER."
            )
    return target


def _download(url: str, sha256: str, scratch: Path, attempts: int) -> str | None:
    """Return None on success, or why the last attempt failed."""
    import pooch
    import requests

    failure = "no attempt was made"
    for attempt in range(attempts):
        if attempt:
            time.sleep(_FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=1 << 16)(url, scratch, None)
        except requests.HTTPError as error:
            status = 500 if error.response is None else error.response.status_code
            failure = f"the server answered with HTTP status {status}"
            if status < 500 and status not in _PASSING_STATUSES:
                break
        except requests.exceptions.SSLError as error:
            failure = f"the secure connection failed ({error})"
        except (requests.ConnectionError, requests.Timeout):
            failure = "the server cannot be reached, so this machine may be offline"
        except requests.RequestException as error:
            failure = f"the transfer was cut short ({type(error).__name__})"
        else:
            if (found := digests.sha256(scratch)) == sha256:
                return None
            failure = f"wrong checksum: sha256 {found}, expected {sha256}"
    return failure

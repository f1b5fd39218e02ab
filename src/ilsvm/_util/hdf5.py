"""Precautions before the HDF5 library opens a NetCDF-4 or MATLAB 7.3 file."""

import mmap
import os
import struct

from .files import PathLike

_HEAP_MARK = b"GCOL\x01"
_HEADER_BYTES = 16


def disable_locking() -> None:
    """Locks fail on network file systems. Call this before netCDF4 is imported."""
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")


def check_heaps(path: PathLike) -> None:
    """Raise ValueError if a global heap is damaged: HDF5 would walk it for ever."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = -1
        while (start := data.find(_HEAP_MARK, start + 1, len(data) - _HEADER_BYTES)) >= 0:
            position = start + _HEADER_BYTES
            end = start + struct.unpack_from("<Q", data, start + 8)[0]
            # A mark whose size cannot fit is chance, or a fault that HDF5 reports itself.
            while position + _HEADER_BYTES <= end <= len(data):
                index, size = struct.unpack_from("<H6xQ", data, position)
                # Object 0 is the free space, and its size includes its header.
                step = _HEADER_BYTES + size + -size % 8 if index else size
                position += step
                if step == 0 or position > end:
                    raise ValueError("an HDF5 heap is not valid")

"""The .causalnb file: a ZIP archive of one JSON document and NumPy arrays, without pickle."""

import json
import os
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from causalnb.errors import InputError
from causalnb.output.atomic import replacing
from causalnb.output.codec import Decoder, Encoder
from causalnb.results.base import Result
from causalnb.runtime.memory import require_memory
from causalnb.tables.formats.limits import reading
from causalnb.version import __version__

FORMAT, FORMAT_VERSION = "causalnb", 3
MAX_UNPACKED = 16 * 10**9
_MANIFEST = "manifest.json"
_PACKED_BELOW = 20_000_000  # bytes; packing larger arrays of floats takes long and saves little


def save_result(result: Result, path: str | os.PathLike[str]) -> None:
    """Write `result` whole, atomically."""
    with replacing(path) as stream:
        write_result(result, stream)


def write_result(result: Result, stream: IO[bytes]) -> None:
    """Write the archive. Its members carry no time, so one result always gives the same bytes."""
    with zipfile.ZipFile(stream, "w") as archive:

        def member(name: str, size: int) -> IO[bytes]:
            about = zipfile.ZipInfo(name)
            about.external_attr = 0o644 << 16
            if size < _PACKED_BELOW or name == _MANIFEST:
                about.compress_type = zipfile.ZIP_DEFLATED
            return archive.open(about, "w", force_zip64=size > 10**9)

        def put(array: np.ndarray) -> str:
            name = f"arrays/{len(archive.filelist)}.npy"
            with member(name, array.nbytes) as target:
                np.lib.format.write_array(target, array, allow_pickle=False)
            return name

        encoder = Encoder(put)
        manifest = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": __version__}
        manifest |= {"result": encoder.value(result), "tables": encoder.tables}
        text = json.dumps(manifest, allow_nan=False).encode()
        with member(_MANIFEST, len(text)) as target:
            target.write(text)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result that ``result.save("name.causalnb")`` wrote.

    The file holds only data: loading runs no code from it.
    """
    with reading(path, limited=False) as file:
        if not zipfile.is_zipfile(file):
            raise InputError(_why_no_archive(file))
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"it is damaged ({type(error).__name__}: {error})"[:300]) from error


def _why_no_archive(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(2)
    if b"PK".startswith(start):
        return "it is cut short or damaged; copy or save it again"
    return "it is not a causalnb result; for a table of data, use cn.read_table"


def _read(archive: zipfile.ZipFile) -> Result:
    foreign = InputError("it is a ZIP archive, but not a causalnb result")
    if _MANIFEST not in archive.namelist():
        raise foreign
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB")
    parsed = 10 * archive.getinfo(_MANIFEST).file_size
    require_memory(size + parsed, "loading it", "use a machine with more memory")
    manifest = json.loads(archive.read(_MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise foreign
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"it was written by causalnb {manifest.get('written_by')}, in format version "
            f"{manifest['version']}; this is causalnb {__version__}, which reads up to version "
            f"{FORMAT_VERSION}; upgrade causalnb"
        )
    unread = set(archive.namelist())

    def get(name: str) -> np.ndarray:
        unread.remove(name)  # once each, or a small file could fill the memory
        with archive.open(name) as stream:
            return np.asarray(np.lib.format.read_array(stream, allow_pickle=False))

    result = Decoder(manifest["tables"], get).value(manifest["result"])
    if not isinstance(result, Result):
        raise foreign
    return result

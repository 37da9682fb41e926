"""Writing a file so that a reader finds the old content or the new, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from causalnb.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A stream whose content takes the place of `path` once the block ends without an error."""
    target = Path(path).expanduser().resolve()  # a link keeps pointing to its file
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target.name}: there is no folder {target.parent}")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"cannot write {target}: it is read-only, or not a file")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except PermissionError as error:
        raise InputError(
            f"cannot write {target}: its folder is read-only, or another program has it open"
        ) from error
    finally:
        if draft.exists():
            draft.unlink()

"""Parquet, and the matrices of AnnData, BIOM, QIIME 2, loom and 10x, once their size is safe."""

import json
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalnb.errors import InputError, import_extra
from causalnb.runtime.memory import require_memory
from causalnb.tables.formats import limits


def read_parquet(path: Path) -> pd.DataFrame:
    """The table as it is stored; a stored index becomes its first column."""
    from pyarrow import parquet

    with limits.parsed_as("Parquet"), parquet.ParquetFile(path) as file:
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        limits.check_unpacked(
            about.row_group(k).total_byte_size for k in range(file.num_row_groups)
        )
        frame = file.read().to_pandas()
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        return frame.reset_index(drop=True)
    unnamed = frame.index.nlevels == 1 and frame.index.name is None
    return frame.reset_index(names="" if unnamed else None, allow_duplicates=True)


@contextmanager
def _hdf5(source: Any, kind: str) -> Iterator[Any]:
    with limits.parsed_as(kind), import_extra("h5py", "formats").File(source, "r") as file:
        sizes: list[int] = []
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
        limits.check_unpacked(sizes)
        yield file


def read_anndata(path: Path) -> Any:
    """The AnnData itself, since analyses look into its layers and `obs`."""
    anndata = import_extra("anndata", "formats")
    with _hdf5(path, "AnnData") as file, warnings.catch_warnings(action="ignore"):  # of old files
        if (matrix := file.get("X")) is not None:
            shape = matrix.attrs.get("shape", matrix.attrs.get("h5sparse_shape"))
            rows, columns = map(int, matrix.shape if shape is None else shape)
            limits.check_shape(rows, columns, 16)
        return anndata.read_h5ad(path)


def _by_sample(matrix: Any, samples: Any, features: Any) -> pd.DataFrame:
    """An HDF5 matrix with a column per sample: dense, or sparse and stored sample by sample."""
    from scipy.sparse import csr_array

    limits.check_shape(*(shape := (len(samples), len(features))))
    if hasattr(matrix, "keys"):
        parts = tuple(matrix[part][:] for part in ("data", "indices", "indptr"))
        (sparse := csr_array(parts, shape)).check_format()
    values = sparse.toarray() if hasattr(matrix, "keys") else matrix[:].T
    return pd.DataFrame(values, samples.asstr("utf-8")[:], features.asstr("utf-8")[:], copy=False)


def _biom_hdf5(source: Any) -> pd.DataFrame:
    with _hdf5(source, "BIOM") as file:
        return _by_sample(file["sample/matrix"], file["sample/ids"], file["observation/ids"])


def _biom(path: Path) -> pd.DataFrame:
    with limits.parsed_as("BIOM"), limits.open_bytes(path) as stream:
        if stream.read(4) == b"\x89HDF":
            return _biom_hdf5(stream)
        require_memory(25 * sum(map(len, limits.pieces(stream))), "reading it", limits.ADVICE)
        stream.seek(0)
        content = json.load(stream)
        limits.check_shape(*map(int, content["shape"]))
        values = np.array(content["data"], float)
        if content["matrix_type"] == "sparse":
            (rows, columns, counts), values = values.reshape(-1, 3).T, np.zeros(content["shape"])
            values[rows.astype(int), columns.astype(int)] = counts
        samples, features = ([each["id"] for each in content[axis]] for axis in ("columns", "rows"))
        return pd.DataFrame(values.T, samples, features, copy=False)


def _qza(path: Path) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.split("/")[1:] == ["data", "feature-table.biom"]:
                limits.check_unpacked([member.file_size])
                return _biom_hdf5(BytesIO(archive.read(member)))
    raise InputError("this QIIME 2 artifact is no feature table; use qiime tools export")


def _loom(path: Path) -> pd.DataFrame:
    with _hdf5(path, "loom") as file:
        cells = file.get("col_attrs/CellID") or file["col_attrs/obs_names"]
        genes = file.get("row_attrs/Gene") or file["row_attrs/var_names"]
        return _by_sample(file["matrix"], cells, genes)


def _tenx(path: Path) -> pd.DataFrame:
    with _hdf5(path, "10x") as file:
        group = file.get("matrix") or next(iter(file.values()))  # Cell Ranger 2 names the genome
        genes = group.get("features/name") or group["gene_names"]
        return _by_sample(group, group["barcodes"], genes)


MATRICES: dict[str, Callable[[Path], Any]] = {
    ".h5ad": read_anndata,
    ".biom": _biom,
    ".qza": _qza,
    ".loom": _loom,
    ".h5": _tenx,
}

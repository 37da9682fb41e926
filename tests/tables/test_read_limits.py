"""Small files that unpack to too much are refused, in a process that has little memory."""

import gzip
import json
import os
import subprocess
import sys

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="uses rlimit")]

UNDER_A_CAP = """
import json, pathlib, resource, sys
import anndata, psutil, pyarrow.parquet, python_calamine
import causalnb as cn
cn.read_table
cap = psutil.Process().memory_info().vms + 600_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
said = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    try:
        said[path.name] = str(cn.read_table(path).shape)
    except cn.InputError as error:
        said[path.name] = str(error)
print(json.dumps(said))
"""
EXPECTED = {
    "size.csv": "limit of 2 GB",
    "unpacked.csv.gz": "limit of 2 GB",
    "rows.csv.gz": "limit of 2,000,000 rows",
    "columns.csv.gz": "10,000,000 columns",
    "line.csv.gz": "a line is past the limit",
    "memory.csv.gz": "GB of memory",
    "corner.xlsx": "1,048,576 rows and 16,384 columns",
    "rows.parquet": "3,000,000 rows",
    "dense.h5ad": "limit of 2 GB",
    "sparse.h5ad": "1,000,000 rows",
    "shape.biom": "1,000,000,000 rows",
    "usual.csv.gz": "(1000, 5000)",
}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")

    def packed(name, head, piece, times):
        (folder / name).write_bytes(gzip.compress(head) + gzip.compress(piece) * times)

    def table(name, rows, columns):
        head = ",".join(f"g{k}" for k in range(columns)).encode() + b"\n"
        packed(name, head, (b"1.5," * (columns - 1) + b"2\n") * 100, rows // 100)

    with (folder / "size.csv").open("wb") as stream:
        stream.truncate(2 * 10**9 + 1)
    packed("unpacked.csv.gz", b"a\n", b"1" * 10**7, 201)
    packed("rows.csv.gz", b"a,b\n", b"1,2\n" * 10**6, 100)
    packed("columns.csv.gz", b"", b"1.5," * 10**6, 10)
    packed("line.csv.gz", b"", b"1" * 10**7, 30)
    table("memory.csv.gz", 10_000, 5000)
    table("usual.csv.gz", 1000, 5000)
    with xlsxwriter.Workbook(folder / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_048_575, 16_383, 1)
    pq.write_table(pa.table({"a": np.zeros(3_000_000, np.int8)}), folder / "rows.parquet")
    with h5py.File(folder / "dense.h5ad", "w") as file:
        file.create_dataset("X", (10**5, 10**5), "f4", compression="gzip")
    with h5py.File(folder / "sparse.h5ad", "w") as file:
        file.create_group("X").attrs["shape"] = (10**6, 30_000)
    (folder / "shape.biom").write_text(json.dumps({"shape": [10**9, 10**9], "data": []}))
    # The cap is on addresses, and each thread's arena would reserve 64 MB of them unused.
    env = os.environ | {"MALLOC_ARENA_MAX": "1"}
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, folder], capture_output=True, env=env)
    (folder / "size.csv").unlink()
    assert run.returncode == 0, run.stderr.decode()
    return json.loads(run.stdout)


@pytest.mark.parametrize("name", EXPECTED)
def test_past_a_limit_the_message_names_it(said, name):
    assert EXPECTED[name] in said[name]

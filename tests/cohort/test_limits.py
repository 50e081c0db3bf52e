"""Each limit is refused by name, in a process that may use 2 GB."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.cohort.helpers import CELLS, HEADER, LINES, NAMES, refusal, write_workbook

READ_EACH = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from moeaelp.cohort.reading import read_cohort
from moeaelp.errors import InputError
from moeaelp.settings.cohort_reading import ReadSettings
for path in sys.argv[1:]:
    try:
        settings = ReadSettings(join=[path] if path.endswith("joined.csv") else [])
        print("read", len(read_cohort(path, settings).select(["al"]).eyes["al"]))
    except InputError as error:
        print(error)
"""


def files_at_the_limits(folder):
    """Each file, and words that reading it must print."""

    def text(name, content):
        (folder / name).write_text(content)
        return folder / name

    def workbook(name, cell):
        path = write_workbook(folder, {"Eyes": [NAMES, *CELLS]}, lambda s: s.write(cell, "x"))
        return path.rename(folder / name)

    yield text("most.csv", "al,acd\n" + "23,3\n" * 1_000_000), "read 1000000"
    yield text("long.csv", "al,acd\n" + "23,3\n" * 1_000_001), "1,000,000 eyes"
    yield text("blank.csv", f"{HEADER}\n{LINES[0]}\n" + ",,,,\n" * 1_048_574), "read 1"
    yield text("joined.csv", "MRN,eye,al\n" + "7,OD,23\n" * 200_000), "1,000 rows for a patient"
    names = [f"x{number}" for number in range(999)]
    yield text("widest.csv", f"al,{','.join(names)}\n23{',1.5' * 999}\n"), "read 1"
    yield text("wide.csv", f"al,acd,{','.join(names)}\n23,3{',1' * 999}\n"), "1,000 columns"
    yield text("sparse.csv", f"al,{','.join(names)}\n" + "23\n" * 900_000), "100,000,000 cells"
    os.truncate(large := text("large.csv", HEADER), 200_000_001)
    yield large, "200 MB"
    yield workbook("low.xlsx", "C1048576"), "1,000,000 eyes"
    yield workbook("right.xlsx", "XFD2"), "1,000 columns"
    yield workbook("far.xlsx", "ZZ999999"), "stray cells"
    packed = workbook("packed.xlsx", "A9")
    with (
        zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/padding.xml", "w") as part,
    ):
        for _ in range(201):
            part.write(bytes(10**6))
    yield packed, "200 MB"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_limits_of_files(tmp_path):
    paths, expected = zip(*files_at_the_limits(tmp_path), strict=True)
    done = subprocess.run(
        [sys.executable, "-c", READ_EACH, *paths],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr
    for words, line in zip(expected, done.stdout.splitlines(), strict=True):
        assert words in line


def test_limits_of_a_dataframe():
    assert "1,000,000 eyes" in refusal(pd.DataFrame({"al": np.zeros(1_000_001)}))
    assert "1,000 columns" in refusal(pd.DataFrame(np.zeros((2, 1_001))))

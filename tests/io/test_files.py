import csv
from functools import partial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glvpinn.core.errors import InputError
from glvpinn.io.files import atomic_file, atomic_folder, escape_cell, unescape_cell, write_csv


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.parametrize("atomic", [atomic_file, partial(atomic_folder, owned=["part"])])
def test_a_failure_leaves_nothing_behind(tmp_path, atomic):
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "out", False) as scratch:
        (scratch / "part" if scratch.is_dir() else scratch).write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {}


def test_a_file_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(InputError, match="--overwrite"), atomic_file(tmp_path / "a"):
        pass
    with atomic_file(tmp_path / "a", overwrite=True) as scratch:
        scratch.write_text("new")
    assert contents(tmp_path) == {"a": "new"}


def test_overwriting_removes_the_old_result_and_nothing_else(tmp_path):
    for name in ("a", "stale", "thesis"):
        (tmp_path / name).write_text("old")
    refusal = pytest.raises(InputError, match=r"a exists already.*remove it and stale\.")
    with refusal, atomic_folder(tmp_path, False, ["a", "stale", "absent"]):
        pass
    with atomic_folder(tmp_path, overwrite=True, owned=["a", "stale"]) as scratch:
        (scratch / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new", "thesis": "old"}


def test_a_result_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError), atomic_folder(tmp_path, False, ["a"]) as scratch:
        (scratch / "a").write_text("mine")
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "a").write_text("")
    with (
        pytest.raises(InputError, match="is a file"),
        atomic_folder(tmp_path / "a" / "b", False, []),
    ):
        pass


def test_text_is_no_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"=name": ["@x", "ok"], "value": [-1.5, 2]}), tmp_path / "t.csv")
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'=name", "value"], ["'@x", "-1.5"], ["ok", "2.0"]]


@given(st.text("'=+-@a ", max_size=4))
def test_escaping_is_reversible(text):
    assert unescape_cell(escape_cell(text)) == text

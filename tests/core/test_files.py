import bz2
import gzip
import lzma
import os

import pytest

import goeswith as gw
from goeswith._core.files import find_files, open_bytes, replacing


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("name", ["log.1", "log.gz"])
def test_compression_is_known_by_content(tmp_path, compress, name):
    (tmp_path / name).write_bytes(compress(b"a b\n"))
    with open_bytes(str(tmp_path / name)) as file:
        assert file.read() == b"a b\n"


def test_a_file_is_found_once_and_remembers_being_named(tmp_path):
    for name in ("a", "b", ".hidden"):
        (tmp_path / name).touch()
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    assert find_files([tmp_path, b, tmp_path / "*"]) == {a: False, b: True}


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(gw.InputError, match="does not exist"):
        find_files(tmp_path / "absent")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_read_only_file_is_not_replaced(tmp_path):
    (tmp_path / "out.csv").touch(0o444)
    with pytest.raises(gw.Error, match="read-only"), replacing(tmp_path / "out.csv"):
        pass


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "out.csv")
    with replacing(pipe) as target:
        assert target == pipe
    assert pipe.is_fifo()

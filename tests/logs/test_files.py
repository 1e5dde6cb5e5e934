"""Files as they really are: compressed, cut, padded, huge, and among other files."""

import bz2
import gzip
import json
import lzma
import os
import subprocess
import sys
import zlib

import pytest
from log_lines import line, outcomes, visits, write
from xopen import xopen

import goeswith as gw
from goeswith._logs import blocks

TEXT = "".join(f"{line(f'/{number}', number)}\n" for number in range(3000))
PATHS = [f"/{number}" for number in range(3000)]


@pytest.fixture(params=["whole", "in ranges"])
def read(request, tmp_path, monkeypatch):
    """Write bytes to a file, and read it as a small file is read or as a large one is."""
    if request.param == "in ranges":
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 50_001)
        monkeypatch.setattr(blocks, "PART_BYTES", 300_000)

    def read(data):
        (tmp_path / "log").write_bytes(data)
        return gw.read_requests(tmp_path / "log")["path"].to_list()

    return read


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_content(read, compress):
    assert read(compress(TEXT.encode())) == PATHS


def test_zstd(read, tmp_path):
    with xopen(tmp_path / "log.zst", "wt", threads=0) as file:
        file.write(TEXT)
    assert read((tmp_path / "log.zst").read_bytes()) == PATHS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_log_saved_on_windows(read, encoding):
    mark = "\ufeff" * encoding.endswith("be")
    assert read((mark + TEXT.replace("\n", "\r\n")).encode(encoding)) == PATHS


def test_lines_that_end_in_cr_are_refused(read):
    with pytest.raises(gw.InputError, match="end in CR alone"):
        read(TEXT.replace("\n", "\r").encode())


def test_a_cut_archive_gives_every_whole_line_that_it_holds(read):
    archive = gzip.compress(TEXT.encode())[:-3000]
    held = zlib.decompressobj(31).decompress(archive).count(b"\n")
    with pytest.warns(gw.DataWarning, match="truncated"):
        assert read(archive)[:held] == PATHS[:held]


def test_an_archive_with_a_wrong_checksum_warns(read):
    with pytest.warns(gw.DataWarning, match="damaged"):
        assert read(gzip.compress(TEXT.encode())[:-8] + bytes(8)) == PATHS


def test_a_record_after_nuls_is_read(read):
    padding = "\0" * (3 * blocks.LINE_LIMIT)
    text = f"{padding}{line('/a')}\n{line()[:50]}\0\0{line('/b')}\n{line('/c')}{padding}"
    assert read(text.encode()) == ["/a", "/b", "/c"]


def test_a_line_past_the_limit_is_unparsed(read, tmp_path):
    long, too_long = ("/" + "x" * size for size in (900_000, 5 * blocks.LINE_LIMIT))
    assert read(f"{line(long)}\n{line(too_long)}\n{line('/b')}\n".encode()) == [long, "/b"]
    unparsed = gw.read_logs(tmp_path / "log").unparsed
    assert unparsed["line", "text"].rows() == [(2, "(a line of more than 1 MB)")]


def test_different_invalid_bytes_stay_different_pages(tmp_path):
    urls = ["/caf\xe9", "/caf%E8", "/caf\\xe7", "/caf%C3%A9", "/caf\\xC3\\xA9"]
    (tmp_path / "log").write_bytes("\n".join(map(line, urls)).encode("latin-1"))
    expected = ["/caf\\xe9", "/caf\\xe8", "/caf\\xe7", "/café", "/café"]
    assert visits(gw.read_logs(tmp_path / "log")) == [expected]


def test_other_files_in_a_folder_are_skipped_and_named(tmp_path, caplog):
    caplog.set_level("INFO", "goeswith")
    write(tmp_path / "access.log", [line()])
    write(tmp_path / "empty.log", [])
    write(tmp_path / "error.log", ['2025/03/03 10:00:00 [error] 7#7: request: "GET /a HTTP/1.1"'])
    (tmp_path / "wtmp").write_bytes(bytes(range(256)) * 50)
    sessions = gw.read_logs(tmp_path)
    assert (outcomes(sessions), len(sessions.unparsed)) == ({"page view": 1}, 0)
    assert f"{tmp_path / 'error.log'}, {tmp_path / 'wtmp'}." in caplog.text


@pytest.mark.parametrize("function", ["read_logs", "read_requests"])
def test_a_named_file_that_is_no_log_shows_its_first_line(tmp_path, function):
    files = write(tmp_path / "a", [line()]), write(tmp_path / "notes", ["", "Dear diary", "..."])
    with pytest.raises(gw.InputError, match=r"notes is no access log.*\n  Dear diary\n"):
        getattr(gw, function)(files)


RECORDS = [{"ts": 1740996000, "uri": page, "status": 200} for page in ("/a", "/b")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("logs.zip", "PK\3\4", "Unpack it"),
        ("logs.parquet", "PAR1", "is Parquet"),
        ("logs.json", json.dumps(RECORDS), "not one record a line"),
        ("logs.json", json.dumps(RECORDS, indent=2), "not one record a line"),
    ],
)
def test_a_log_in_another_wrapping_says_how_to_unwrap_it(tmp_path, name, text, cause):
    with pytest.raises(gw.InputError, match=cause):
        gw.read_logs(write(tmp_path / name, [text]))


def test_the_list_of_bots_is_read_in_any_locale(tmp_path):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "goeswith", "logs", write(tmp_path / "log", [line()])]
    done = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True)
    assert b"1 page view" in done.stderr


def test_an_empty_log_is_an_error(tmp_path):
    with pytest.raises(gw.InputError, match="empty"):
        gw.read_logs(write(tmp_path / "log", []))


def test_many_unparsed_lines_are_warned_of(tmp_path):
    with pytest.warns(gw.DataWarning, match="150 lines could not be read, the first being line 2"):
        sessions = gw.read_logs(write(tmp_path / "log", [line(), *["another format"] * 150]))
    assert len(sessions.unparsed) == 100


def test_files_in_several_formats_make_one_visit(tmp_path):
    agent = line().split('"')[-2]
    write(tmp_path / "a", [line("/a")])
    header = "#Fields: date time c-ip cs-uri-stem sc-status cs(User-Agent)"
    write(
        tmp_path / "b", [header, f"2025-03-03 10:00:09 10.0.0.1 /b 200 {agent.replace(' ', '+')}"]
    )
    write(
        tmp_path / "c",
        [f'{{"ts":1740996020,"ip":"10.0.0.1","uri":"/c","status":200,"ua":"{agent}"}}'],
    )
    assert visits(gw.read_logs(tmp_path)) == [["/a", "/b", "/c"]]


def test_ties_in_time_follow_the_rotation(tmp_path):
    for name, page in {"log": "/new", "log.2": "/older", "log.10": "/oldest"}.items():
        write(tmp_path / name, [line(page)])
    assert visits(gw.read_logs(tmp_path)) == [["/oldest", "/older", "/new"]]


def test_an_archive_beside_its_unpacked_file_is_not_read_twice(tmp_path, caplog):
    caplog.set_level("INFO", "goeswith")
    for name, page in {"log": "/new", "log.1": "/old"}.items():
        write(tmp_path / name, [line(page)])
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(line("/old").encode()))
    assert gw.read_requests(tmp_path)["path"].to_list() == ["/new", "/old", "/old"]
    assert f"also there unpacked: {tmp_path / 'log.1.gz'}." in caplog.text

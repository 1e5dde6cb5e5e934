"""The same answer in any number of parts, on disk, on executors and from S3."""

import errno
import gc
import gzip
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from log_lines import FIREFOX, line, write
from traffic import Site, simulate, write_log

import goeswith as gw
from goeswith._logs import blocks, buckets, read, views


def tables(sessions):
    found = [sessions.to_polars(), sessions.views, sessions.ledger, sessions.pages]
    found += [sessions.together(), sessions.groups(), sessions.transitions()]
    found += [sessions.missing_links(), sessions.broken_links(), sessions.unparsed.drop("file")]
    found.append(gw.mine(sessions, min_count=3, max_size=2).to_polars())
    return [table.rows() for table in found]


def read_in_parts(path, parts, **options):
    """Cut the file, the visitors and the result each into about so many parts."""
    size, hits = path.stat().st_size, len(gw.read_logs(path).views)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "PART_BYTES", -(-size // parts))
        patch.setattr(blocks, "BLOCK_BYTES", 1 + size // (3 * parts))
        patch.setattr(buckets, "BUCKET_ROWS", 1 + hits // parts)
        patch.setattr(views, "BATCH_VIEWS", 1 + hits // parts)
        return tables(gw.read_logs(path, **options))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = write_log(simulate(Site(1500), 7), tmp_path_factory.mktemp("logs") / "access.log")
    with path.open("a") as file:
        file.write("a stray notice\n")
    return path


@pytest.fixture(scope="module")
def expected(log):
    found = tables(gw.read_logs(log, threads=1))
    assert all(found)
    return found


@pytest.mark.parametrize("parts", [1, 2, 7])
@pytest.mark.parametrize("on_disk", [False, True])
def test_simulated_traffic_in_parts(log, expected, tmp_path, parts, on_disk):
    assert read_in_parts(log, parts, work_dir=tmp_path if on_disk else None) == expected


@settings(max_examples=6)
@given(st.integers(), st.integers(1, 150))
def test_random_logs_in_parts_match_plain_sessionising(tmp_path_factory, seed, count):
    chance = random.Random(seed)
    requests = [
        (
            chance.choice("abcde"),
            900 * chance.randrange(12),
            f"10.0.0.{chance.randrange(5)}",
            chance.choice("12"),
        )
        for _ in range(count)
    ]
    lines = [
        line(f"/{page}", at, client, agent=FIREFOX + agent) for page, at, client, agent in requests
    ]
    folder = tmp_path_factory.mktemp("random")
    path = write(folder / "log", lines)
    sessions, latest = [], {}
    for page, at, *visitor in sorted(requests, key=lambda request: request[1]):
        pages, last = latest.get(tuple(visitor), ([], -9999))
        if at - last > 1800:
            sessions.append(pages := [])
        pages.append(f"/{page}")
        latest[tuple(visitor)] = pages, at
    whole = read_in_parts(path, 1, keep_bots=True)
    assert [row[-1] for row in whole[0]] == sessions
    assert read_in_parts(path, 2, keep_bots=True) == whole
    assert read_in_parts(path, 7, keep_bots=True, work_dir=folder) == whole


def test_other_processes_in_another_working_folder(log, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(log.parent)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), os.chdir, [tmp_path]) as pool:
        for work_dir in (None, tmp_path):
            assert read_in_parts(Path(log.name), 3, executor=pool, work_dir=work_dir) == expected


@pytest.mark.parametrize(("lost", "message"), [("logs", "same path"), ("work", "Set work_dir")])
def test_a_worker_that_lacks_a_folder_says_so(tmp_path, lost, message):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, task, part):
            shutil.rmtree(tmp_path / lost)
            return super().submit(task, part)

    for name in ("logs", "work"):
        (tmp_path / name).mkdir()
    write(tmp_path / "logs" / "access.log", [line()])
    with Elsewhere(1) as pool, pytest.raises(gw.Error, match=message):
        gw.read_logs(tmp_path / "logs", executor=pool, work_dir=tmp_path / "work")


def test_a_task_may_run_twice(log, expected, tmp_path):
    class Twice(ThreadPoolExecutor):
        def submit(self, task, part):
            return super().submit(lambda: (task(part), task(part))[1])

    with Twice(2) as pool:
        assert read_in_parts(log, 2, executor=pool, work_dir=tmp_path) == expected


def test_a_large_archive_moves_to_disk_by_itself(log, expected, tmp_path, monkeypatch):
    archive, temporary = tmp_path / "access.log.gz", tmp_path / "temporary"
    archive.write_bytes(gzip.compress(log.read_bytes()))
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(read, "MEMORY_BYTES", 1_000_000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300_000)
    monkeypatch.setattr(blocks, "PART_BYTES", 1_000_000)
    sessions = gw.read_logs(archive)
    assert list(temporary.glob("*/*"))
    assert tables(sessions) == expected


def test_temporary_files_are_private_and_go_with_the_result(log, tmp_path):
    sessions = gw.read_logs(log, work_dir=tmp_path)
    deadline = time.monotonic() + 120
    while len(made := list(tmp_path.rglob("*"))) > 2 and time.monotonic() < deadline:
        time.sleep(0.01)  # The earlier steps' files are deleted in the background.
    assert len(made) == 2
    assert sys.platform == "win32" or not any(path.stat().st_mode & 0o077 for path in made)
    lazy = sessions.scan_views()
    del sessions
    gc.collect()
    assert lazy.filter(page="/").select("session").head(3).collect().shape == (3, 1)
    del lazy
    gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("good_writes", [0, 3, 4])
@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), gw.Error, "No space left.*work_dir"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failure_leaves_nothing(
    log, tmp_path, monkeypatch, good_writes, failure, raised, message
):
    touch, writes = Path.touch, []

    def failing(path, mode):
        touch(path, mode)
        writes.append(path)
        if len(writes) > good_writes:
            raise failure

    monkeypatch.setattr(Path, "touch", failing)
    with pytest.raises(raised, match=message):
        gw.read_logs(log, work_dir=tmp_path)
    assert not list(tmp_path.iterdir())


def test_no_address_or_user_leaves_the_reader(tmp_path):
    path = write(tmp_path / "log", [line(client="203.0.113.7").replace("- -", "- ann", 1)])
    text = str(tables(gw.read_logs(path)))
    assert "/a" in text
    assert "203.0" not in text and "ann" not in text


@pytest.fixture
def s3(monkeypatch, tmp_path):
    """A client of a local S3 server. Nothing is left for a library to look up elsewhere."""
    s3fs, boto3 = pytest.importorskip("s3fs"), pytest.importorskip("boto3")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL"):
        monkeypatch.delenv(name, raising=False)
    s3fs.S3FileSystem.clear_instance_cache()
    yield boto3.Session().client("s3")
    server.stop()


def test_s3(s3, log, expected, monkeypatch):
    lines = log.read_bytes().splitlines(keepends=True)
    s3.create_bucket(Bucket="logs")
    s3.put_object(Bucket="logs", Key="web/access.log.1", Body=gzip.compress(b"".join(lines[:900])))
    s3.put_object(Bucket="logs", Key="web/access.log", Body=b"".join(lines[900:]))
    s3.put_object(Bucket="logs", Key="web/README", Body=b"These are the logs.\n")
    monkeypatch.setattr(blocks, "PART_BYTES", 1_000_000)
    assert tables(gw.read_logs("s3://logs/web/"))[:9] == expected[:9]
    assert len(gw.read_requests(["s3://logs/*/*.1", "s3://logs/web/access.log.1"])) == 900
    with pytest.raises(gw.InputError, match="README is no access log"):
        gw.read_logs("s3://logs/web/README")
    for absent in ("s3://logs/other", "s3://absent/key"):
        with pytest.raises(gw.InputError, match=absent):
            gw.read_logs(absent)

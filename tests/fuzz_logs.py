"""What must hold for any bytes given as a log, and any text given as a format.

The tests try seeded mutations. For a longer, coverage-guided search, install atheris and run

    python tests/fuzz_logs.py lines -max_total_time=300
    python tests/fuzz_logs.py formats -max_total_time=300
"""

import contextlib
import os
import sys
import tempfile
import warnings
import zlib
from pathlib import Path

import numpy as np
from log_lines import line

CASES = Path(__file__).parent / "logs" / "cases"
LINES = [path.read_bytes()[:1500] for path in sorted(CASES.glob("*.log"))]
LINES += [
    b'[2025-03-03T10:00:00Z] "GET /a HTTP/2" 200 - 0 5 3 2 "10.0.0.1" "a b" "id" "h" "u:80"\n',
    b'h[7]: ::1:5 [03/Mar/2025:10:00:00.0] f b/s 0/0 200 5 - - - 0 0 {h|Mozilla/} "GET /#22"\n',
    b'{"date":"2025-03-03","time":"10:00:00","cs-uri-stem":"/%2520","sc-status":"200"}\n',
    b'2025/03/03 10:00:00.000\tINFO\t{"request": {"uri": "/a"}, "status": 200.0}\n',
]
FORMATS = [
    rb"%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"",
    rb'LogFormat "%{%d/%b/%Y:%T}t.%{msec_frac}t %{%z}t\t%a %m %U%q %400,!501{X}i %%" name',
    b'$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent',
    b"log_format a escape=json '$msec $scheme://$host$uri$is_args${args} ' '$status';",
]


def check_lines(data, folder):
    """Every line is accounted for, and none harms the good line that follows."""
    import goeswith as gw

    data = b"\n" + data.replace(b"#Fields:", b"#fields:") + b"\n" + line("/last").encode() + b"\n"
    (folder / "log").write_bytes(data)
    with warnings.catch_warnings(action="ignore", category=gw.DataWarning):
        assert gw.read_requests(folder / "log")["path"][-1] == "/last"
        sessions = gw.read_logs(folder / "log")
    assert sessions.ledger["lines"].sum() == data.count(b"\n")
    assert len(sessions.views) == sessions.ledger.row(0)[1]


def check_file(data, folder, log_format="auto"):
    """A file, under any format, gives a result or our own error."""
    import goeswith as gw

    (folder / "log").write_bytes(data)
    ignoring = warnings.catch_warnings(action="ignore", category=gw.DataWarning)
    with ignoring, contextlib.suppress(gw.InputError):
        sessions = gw.read_logs(folder / "log", log_format=log_format)
        assert len(sessions.views) == sessions.ledger.row(0)[1]


def check_format(data, folder):
    check_file(b"".join(LINES), folder, data.decode(errors="surrogateescape"))


def check_parser(data, log_format):
    """The parser alone, which is a hundred times as quick as the whole job."""
    from goeswith import InputError
    from goeswith._logs.blocks import Piece
    from goeswith._logs.directives import compile_format
    from goeswith._logs.kernels.fields import Field
    from goeswith._logs.scanner import Scan
    from goeswith._logs.sources import Source

    with contextlib.suppress(InputError):
        piece = Piece(Source("log", True, None, "log"), bytearray(data + b"\n"))
        scan = Scan([piece], compile_format(log_format))
        assert scan.tallies[0].lines == data.count(b"\n") + 1
        everyone = np.arange(len(scan.time), dtype=np.int32)
        for field, hashes in zip(Field, scan.hashes(list(Field)), strict=True):
            assert hashes is None or scan.text(field, everyone).count(b"\n") == len(hashes)


if __name__ == "__main__":
    import atheris

    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    # Numba cannot compile instrumented code.
    kernels = Path(__file__).parents[1].glob("src/goeswith/_*/kernels/[a-z]*.py")
    excluded = [".".join(path.with_suffix("").parts[-4:]) for path in kernels]
    with atheris.instrument_imports(include=["goeswith"], exclude=excluded):
        import goeswith._logs.read  # noqa: F401
    of_lines = sys.argv[1] == "lines"
    checks = (check_lines, check_file) if of_lines else (check_format,)
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(LINES if of_lines else FORMATS):
            Path(corpus, str(number)).write_bytes(seed)

        def target(data):
            if of_lines:
                check_parser(data, "auto")
            else:
                check_parser(b"".join(LINES[:3]), data.decode(errors="surrogateescape"))
            for check in checks if zlib.crc32(data) % 256 == 0 else ():
                check(data, Path(work))

        atheris.Setup([sys.argv[0], corpus, *sys.argv[2:]], target)
        atheris.Fuzz()

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Set before Numba is imported, and inherited by the processes that tests start.
os.environ["NUMBA_BOUNDSCHECK"] = "1"

# A run started in the background ignores Ctrl-C, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which lies beside the checkout and is not part of it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    """A folder with the synthetic files that `make demo` writes."""
    folder, examples = tmp_path_factory.mktemp("demo"), Path(__file__).parents[1] / "examples"
    files = {"traffic": "access.log", "articles": "articles.jsonl", "baskets": "baskets.csv"}
    for script, name in files.items():
        subprocess.run([sys.executable, examples / f"{script}.py", folder / name], check=True)
    return folder

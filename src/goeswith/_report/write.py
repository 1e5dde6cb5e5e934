"""`write_report`: a result as one HTML file that needs nothing else."""

import base64
import hashlib
from importlib import resources
from typing import Any

import jinja2

from goeswith._core.cells import printable
from goeswith._core.files import PathLike, replacing
from goeswith._report.figures.style import mark
from goeswith._report.parts import Report
from goeswith._report.subjects import subject_of


def write_report(result: Any, path: PathLike) -> None:
    """Write a result as one HTML file, which works offline and makes no request.

    Args:
        result: `Sessions`, a `Clustering`, `Itemsets`, or a table of rules.
        path: The file to write. One that exists is replaced only once the report is whole.
    """
    save(subject_of(result).report(), path)


def save(report: Report, path: PathLike) -> None:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters.update(mark=mark, printable=printable, kind=lambda part: type(part).__name__)
    scripts = [
        resources.files(package).joinpath(name).read_text("utf-8")
        for package, name in (
            ("plotly", "package_data/plotly.min.js"),
            (__package__, "templates/report.js"),
        )
    ]
    page = templates.get_template("report.html").render(
        report=report, scripts=scripts, digests=map(_digest, scripts)
    )
    with replacing(path) as temporary:
        temporary.write_bytes(page.encode())


def _digest(script: str) -> str:
    """The page's security policy lets only the scripts with these digests run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()

"""The manual's examples run, its links lead somewhere, and it leaves nothing public out."""

import inspect
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import goeswith as gw
from goeswith._cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in PAGES)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    pattern = rf"(?<!<!-- not run -->\n)^```(?:{language})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def in_demo_folder(demo_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_files, tmp_path / "demo"))


@each_page
def test_examples_run(page, in_demo_folder):
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)
    script = "".join(blocks(page, "sh|bash|console")).replace("\\\n", "")
    for line in re.findall(r"^(?:\$ )?goeswith (\w+ .*)", script, re.MULTILINE):
        arguments = shlex.split(line, comments=True)
        if Path(arguments[1]).is_file() and not {"|", ">", "--scheduler"} & set(arguments):
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert result.exit_code == 0, (line, result.output)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_documented(name):
    command = main.get_command(click.Context(main), name)
    options = [option for option in command.params if isinstance(option, click.Option)]
    spellings = [option.opts + option.secondary_opts for option in options]
    assert [flags for flags in spellings if not any(flag in MANUAL for flag in flags)] == []


@pytest.mark.parametrize("name", gw.__all__)
def test_every_public_name_and_keyword_is_documented(name):
    public = getattr(gw, name)
    if inspect.isfunction(public):
        parts = list(inspect.signature(public).parameters)
    else:
        parts = [member for member in vars(public) if not member.startswith("_")]
    assert [word for word in [name, *parts] if not re.search(rf"\b{word}\b", MANUAL)] == []

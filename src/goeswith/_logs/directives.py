"""Apache `LogFormat` and nginx `log_format` strings, compiled to a format."""

import functools
import itertools
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from goeswith._core.errors import InputError
from goeswith._logs.escapes import Escapes
from goeswith._logs.formats import known_formats
from goeswith._logs.kernels.fields import Field
from goeswith._logs.kernels.text import LIST, TEXT
from goeswith._logs.layouts import Format, Step, TextLayout, fields_named
from goeswith._logs.times import compile_strftime

# The names that stand for a format in the servers' own configuration.
_NICKNAMES = ("auto", "common", "combined", "vhost_combined", "main")

# nginx's variables, then Apache's directives; headers go by nginx's names. The first found wins.
_SOURCES = {
    Field.TIME: "msec time_iso8601 time_local %t",
    Field.CLIENT: "remote_addr realip_remote_addr %a %h %{c}a %{c}h",
    Field.FORWARDED: """http_x_forwarded_for proxy_add_x_forwarded_for http_cf_connecting_ip
        http_true_client_ip http_fastly_client_ip http_x_real_ip http_forwarded
        proxy_protocol_addr""",
    Field.USER: "remote_user %u",
    Field.HOST: "host http_host %V server_name %v",
    Field.REQUEST: "request %r",
    Field.METHOD: "request_method %m",
    Field.TARGET: "request_uri uri document_uri %U",
    Field.QUERY: "args query_string %q",
    Field.STATUS: "status %>s %s",
    Field.BYTES: "body_bytes_sent %b %B bytes_sent %O",
    Field.REFERRER: "http_referer http_referrer",
    Field.AGENT: "http_user_agent",
}
_APACHE = re.compile(r"%%|%(?P<flags>[!\d,<>]*)(?:\{(?P<argument>[^}]*)\})?[<>]?(?P<code>\^..|\w)")
_APACHE_LINE = re.compile(
    r'(?i)(?:LogFormat|(?:Custom|Global)Log\s+(?:"[^"]*"|\S+))\s+"((?:\\.|[^"\\])*)"'
)
_NGINX = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_CLF_TIME = "%d/%b/%Y:%H:%M:%S %z"
_APACHE_TIMES = {"sec": "%s", "msec": "%s", "usec": "%s", "msec_frac": "%f", "usec_frac": "%f"}
_NGINX_TIMES = {"time_local": _CLF_TIME, "time_iso8601": "%FT%T%z", "msec": "%s"}
# Values that hold what also parts fields, such as a space.
_SAMPLES = {
    "request": "GET / HTTP/1.1",
    "%r": "GET / HTTP/1.1",
    "time_local": "01/Jan/2000:00:00:00 +0000",
}


class _Variable(NamedTuple):
    name: str
    literal: str  # The text up to the next variable.
    strftime: str = ""


def check_format(log_format: str) -> None:
    if not isinstance(log_format, str):
        raise InputError(f"log_format must be a string; got {log_format!r}.")
    compile_format(log_format)


@functools.lru_cache(16)
def compile_format(log_format: str) -> Format:
    """The format for a user's `log_format`: a format string, or its whole configuration line."""
    if log_format in _NICKNAMES:
        return known_formats()
    text = _unwrap(log_format.strip())
    is_nginx = len(_NGINX.findall(text)) > len(_APACHE.findall(text))
    variables = _join_times(list((_nginx if is_nginx else _apache)(text)))
    fields = _choose_fields(variables, log_format)
    date_pattern, spelled_time = compile_strftime(variables[fields.index(Field.TIME)].strftime)
    lead, *steps = (
        _step(variable, field, spelled_time)
        for variable, field in zip(variables, fields, strict=True)
    )
    steps = _join_neighbours(steps, log_format)
    if lead.literal:
        steps.insert(0, lead)
    escapes = Escapes.NONE if "escape=none" in log_format else Escapes.BACKSLASH
    return Format((TextLayout.of(*_loosen_end(steps), escapes),), date_pattern)


def _unwrap(text: str) -> str:
    """Take the format out of a pasted configuration line, and undo the file's own escapes."""
    text = re.sub(r"\\\r?\n", "", text)  # Apache's way to continue a line.
    if pasted := _APACHE_LINE.match(text):
        text = pasted[1]
    elif re.match(r"log_format\s", text):
        try:
            _, _, *words = shlex.split(text.removesuffix(";"), comments=True)
        except ValueError as error:
            raise InputError(f"log_format is incomplete: {text!r}. Copy all of it.") from error
        text = "".join(word for word in words if not word.startswith("escape="))
    return re.sub(r'\\(["\\t])', lambda escape: escape[1].replace("t", "\t"), text)


def _nginx(text: str) -> Iterator[_Variable]:
    lead, *parts = _NGINX.split(text)
    yield _Variable("", lead)
    for braced, bare, literal in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        name = (braced or bare).lower()
        yield _Variable(name, literal, _NGINX_TIMES.get(name, ""))


def _apache(text: str) -> Iterator[_Variable]:
    last, position = _Variable("", ""), 0
    for match in _APACHE.finditer(text):
        between, position = text[position : match.start()], match.end()
        last = last._replace(literal=last.literal + between + "%" * (match[0] == "%%"))
        if match[0] == "%%":
            continue
        code, argument = match["code"], match["argument"] or ""
        if code == "t":
            spelling = re.sub(r"^(begin|end)(:|$)", "", argument)
            yield last._replace(literal=last.literal + "[" * (not spelling))
            strftime = _APACHE_TIMES.get(spelling, spelling or _CLF_TIME)
            last = _Variable("%t", "]" * (not spelling), strftime)
            continue
        yield last
        if code == "i":
            last = _Variable("http_" + argument.lower().replace("-", "_"), "")
        else:
            final = ">" * (code == "s" and ">" in match[0])
            last = _Variable(f"%{final}{{{argument}}}{code}".replace("{}", ""), "")
    yield last._replace(literal=last.literal + text[position:])


def _join_times(variables: list[_Variable]) -> list[_Variable]:
    """Apache builds one time of several directives: `%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t`."""
    joined = variables[:1]
    for variable in variables[1:]:
        last = joined[-1]
        is_whole = re.search("%[sTS]", variable.strftime) and re.search("%[sTS]", last.strftime)
        if last.name == variable.name == "%t" and not is_whole:
            strftime = last.strftime + last.literal + variable.strftime
            joined[-1] = variable._replace(strftime=strftime)
        else:
            joined.append(variable)
    return joined


def _choose_fields(variables: list[_Variable], log_format: str) -> list[Field]:
    fields = fields_named([variable.name for variable in variables], _SOURCES)
    if Field.TIME not in fields or not {Field.REQUEST, Field.TARGET} & set(fields):
        raise InputError(
            f"log_format needs a time and a request, which {log_format!r} lacks. Give an Apache "
            "LogFormat or nginx log_format string, in single quotes on the command line."
        )
    return fields


def _step(variable: _Variable, field: Field, spelled_time: str) -> Step:
    sample = spelled_time if field == Field.TIME else _SAMPLES.get(variable.name, "")
    is_list = variable.literal == " " and re.search("forwarded_for|^upstream_", variable.name)
    inside = sample.count(variable.literal[0]) if variable.literal else 0
    if variable.name == "is_args":
        field = Field.QUERY
    return Step(field, LIST if is_list else TEXT, variable.literal, inside)


def _join_neighbours(steps: list[Step], log_format: str) -> list[Step]:
    """Read variables with nothing between them as one: `%U%q`, `$host$request_uri`."""
    joined = []
    group: set[Field] = set()
    for step, following in itertools.zip_longest(steps, steps[1:]):
        group.add(step.field)
        if not step.literal and following:
            continue
        if Field.TARGET in group and group <= {Field.SKIP, Field.HOST, Field.TARGET, Field.QUERY}:
            step = step._replace(field=Field.BARE_URL if Field.HOST in group else Field.TARGET)
        elif len(group) > 1 and group != {Field.SKIP, Field.QUERY}:
            raise InputError(
                f"Nothing parts two fields of {log_format!r}, so its lines cannot be read. "
                "Put a space between them in the server's configuration."
            )
        joined.append(step)
        group = set()
    return joined


def _loosen_end(steps: list[Step]) -> tuple[list[Step], int]:
    """The steps, and how many are required.

    Lines lose their trailing white space, and a server may have gained fields since.
    """
    *before, last = steps
    last = last._replace(literal=last.literal.rstrip())
    if last.literal:
        return [*before, last], len(steps)
    if last.field in (Field.STATUS, Field.BYTES, Field.CLIENT, Field.HOST):
        return [*before, last._replace(literal=" "), Step(Field.SKIP, TEXT, "")], len(steps)
    may_be_empty = before and before[-1].literal.isspace()
    return [*before, last], len(steps) - bool(may_be_empty)

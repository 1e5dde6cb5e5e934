"""A real nginx and a real Apache write the logs, and the scripted visits must come back."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from log_lines import FIREFOX, visits

import goeswith as gw

# For each visitor: the agent, and each request's target with the page that it is.
SCRIPT = {
    FIREFOX + ' "quoted" \\ back\\': [
        ("/", "/"),
        ("/site.css?v=1", None),
        ("/docs/index.html?utm_source=a%20b", "/docs"),
        ("/a%20b/c+d", "/a b/c+d"),
        ('/say-"hi"', '/say-"hi"'),
    ],
    FIREFOX + " Menü/2.0 | [x] $y %z": [
        ("/caf%C3%A9", "/café"),
        ("/naïve", "/naïve"),
        ("/back\\slash", "/back\\slash"),
        ("/docs/", "/docs"),
    ],
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)": [("/docs/", None)],
}
REFERRER = 'https://site.example/?q="x"\\'

NGINX_FORMATS = {
    "custom": "$msec|$host|$status|$remote_addr|$request_method $request_uri|"
    '"$http_referer"|"$http_user_agent"|$request_time',
    "json": '{"time":"$time_iso8601","remote_addr":"$remote_addr","request":"$request",'
    '"status":$status,"http_referer":"$http_referer","http_user_agent":"$http_user_agent"}',
}
NGINX = """
daemon off; pid {root}/pid; error_log {root}/error.log; events {{}}
http {{
    client_body_temp_path {root}; proxy_temp_path {root}; fastcgi_temp_path {root};
    uwsgi_temp_path {root}; scgi_temp_path {root};
    log_format custom '{custom}';
    log_format json escape=json '{json}';
    access_log {root}/default.log;
    access_log {root}/custom.log custom;
    access_log {root}/json.log json;
    server {{ listen 127.0.0.1:{port}; return 200 page; }}
}}
"""
APACHE_FORMAT = (
    r"%{%Y-%m-%d %H:%M:%S}t.%{usec_frac}t %{%z}t\t%V\t%a\t%>s %D \"%r\" "
    r"\"%{User-Agent}i\" <%{Referer}i>"
)
APACHE_MODULES = Path("/usr/lib/apache2/modules")
# The first two formats are the ones in Debian's apache2.conf.
APACHE = r"""
LoadModule mpm_prefork_module {modules}/mod_mpm_prefork.so
LoadModule authz_core_module {modules}/mod_authz_core.so
LoadModule alias_module {modules}/mod_alias.so
ServerName site.example
Listen 127.0.0.1:{port}
User nobody
Group nogroup
PidFile {root}/pid
ErrorLog {root}/error.log
AliasMatch .* {root}/page
CustomLog {root}/default.log "%h %l %u %t \"%r\" %>s %O \"%{{Referer}}i\" \"%{{User-Agent}}i\""
CustomLog {root}/vhost.log "%v:%p %h %l %u %t \"%r\" %>s %O \"%{{Referer}}i\" \"%{{User-Agent}}i\""
CustomLog {root}/custom.log "{custom}"
"""


def program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def connect(port):
    deadline = time.monotonic() + 120
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            assert time.monotonic() < deadline, "the server did not start"
            time.sleep(0.05)


@contextlib.contextmanager
def visited(configuration, command, **settings):
    """Start a server, play the script, stop it, and yield the folder of its logs."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        root = Path(folder)
        root.chmod(0o755)  # The server's workers are another user.
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        (root / "page").write_text("page")
        (root / "conf").write_text(configuration.format(root=root, port=port, **settings))
        # A zone that is not UTC, and a group of its own: Apache signals all of it as it stops.
        options = {"env": os.environ | {"TZ": "XYZ-5:30"}, "start_new_session": True}
        with subprocess.Popen([*command, root / "conf"], **options) as server:
            try:
                for agent, requests in SCRIPT.items():
                    for target, _ in requests:
                        with connect(port) as connection:
                            head = (
                                f"Host: site.example\r\nReferer: {REFERRER}\r\nUser-Agent: {agent}"
                            )
                            connection.sendall(f"GET {target} HTTP/1.0\r\n{head}\r\n\r\n".encode())
                            assert b" 200 " in connection.makefile("rb").read()[:20]
            finally:
                server.terminate()
        yield root


@pytest.fixture(scope="module")
def nginx():
    with visited(NGINX, [program("nginx"), "-e", "stderr", "-c"], **NGINX_FORMATS) as root:
        yield root


@pytest.fixture(scope="module")
def apache():
    command = [program("apache2"), "-X", "-f"]
    with visited(APACHE, command, modules=APACHE_MODULES, custom=APACHE_FORMAT) as root:
        yield root


@pytest.mark.parametrize(
    ("server", "name", "log_format"),
    [
        ("nginx", "default", "auto"),
        ("nginx", "custom", NGINX_FORMATS["custom"]),
        ("nginx", "json", "auto"),
        ("nginx", "json", NGINX_FORMATS["json"]),
        ("apache", "default", "auto"),
        ("apache", "vhost", "auto"),
        ("apache", "custom", APACHE_FORMAT),
    ],
)
def test_the_visits_are_recovered(request, server, name, log_format):
    path = request.getfixturevalue(server) / f"{name}.log"
    requests = gw.read_requests(path, log_format=log_format)
    sent = [(agent, target) for agent, targets in SCRIPT.items() for target, _ in targets]
    assert [
        (agent, path + (f"?{query}" if query else ""))
        for agent, path, query in requests["agent", "path", "query"].rows()
    ] == sent
    assert requests["client", "referrer", "status"].unique().rows() == [
        ("127.0.0.1", REFERRER, 200)
    ]
    assert abs(requests["time"][0] - datetime.now(UTC)) < timedelta(minutes=20)

    pages = [[page for _, page in targets if page] for targets in SCRIPT.values()]
    assert visits(gw.read_logs(path, log_format=log_format)) == list(filter(None, pages))

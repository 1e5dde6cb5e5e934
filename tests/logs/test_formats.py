"""Formats that are detected, and formats that are given."""

import json
from datetime import UTC, datetime

import pytest
from log_lines import FIREFOX, START, line, write

import goeswith as gw

TIME = "03/Mar/2025:11:00:00 +0100"
REST = f'[{TIME}] "GET /a?b=1 HTTP/1.1" 200 5 "-" "Agent 1"'
USUAL = {"time": START, "client": "203.0.113.7", "path": "/a", "query": "b=1", "status": 200}


@pytest.fixture
def parse(tmp_path):
    def parse(*lines, **options):
        return gw.read_requests(write(tmp_path / "log", lines), **options).row(-1, named=True)

    return parse


@pytest.mark.parametrize(
    "text",
    [
        f"203.0.113.7 ident name {REST}",
        f'203.0.113.7 - - {REST} 0.003 rt=0.002 "10.0.0.5:80"',
        f'10.0.0.2 - - {REST} "10.9.9.9, 203.0.113.7, 198.51.100.1"',
        f'10.0.0.2 - - {REST} "unknown, 203.0.113.7"',
        f'10.0.0.2 - - {REST} "site.example" rt=0.1 xff="203.0.113.7"',
        f'203.0.113.7 - - {REST} "0.001, 0.002, 0.003" "11:00:00"',
        f"203.0.113.7 -  {REST}",  # With escape=json, nginx logs nothing for no user.
        f'203.0.113.7 - - [{TIME}] "GET /a?b=1 HTTP/1.1" 200 5 "" "" 5001 123 "web" "app" "one" 0',
        f"::ffff:203.0.113.7 - - {REST}",
        f"203.0.113.7:5001 - - {REST}",
        f"203.0.113.7 10.0.0.2 - - {REST}",
        f'"203.0.113.7" 10.0.0.2 - - {REST}',
        f"web-1  | 203.0.113.7 - - {REST}",
        f"Mar  3 11:00:00 box nginx: 203.0.113.7 - - {REST}",
        f"2025-03-03T10:00:00.1Z stdout F 203.0.113.7 - - {REST}",
        f'203.0.113.7 - - [{TIME}] "GET /a?b=1" 200 5',
        f'203.0.113.7 - - [{TIME}] "GET /a?b=1 HTTP/2" 200 5 1234',
        '203.0.113.7 - - [2025-03-03T05:00:00-05:00] "GET /a?b=1 HTTP/1.1" 200 5',
        "203.0.113.7:5001 [03/Mar/2025:10:00:00.000] web~ app/one 0/0/1/2/3 200 +5 - - ---- "
        '1/1/0/0/0 0/0 {a b|c} "GET https://site.example/a?b=1 HTTP/2.0"',
        '{"ClientAddr":"203.0.113.7:5001","ClientHost":"203.0.113.7","DownstreamStatus":200,'
        '"OriginStatus":0,"RequestMethod":"GET","RequestPath":"/a?b=1",'
        '"StartUTC":"2025-03-03T10:00:00.000000001Z","time":"2025-03-03T10:00:09Z"}',
        '{"ClientIP":"203.0.113.7","ClientRequestURI":"/a?b\\u003d1","EdgeResponseStatus":200,'
        '"EdgeStartTimestamp":1740996000000000000}',
        f'{{"time_local":"{TIME}","remote_addr":"10.0.0.2","uri":"/index.php","status":"200",'
        '"request_uri":"\\/a?b=1","http_x_forwarded_for":"203.0.113.7","remote_user":null}',
        '{"@timestamp": "2025-03-03 10:00:00", "remote_addr": "203.0.113.7", "uri": "/a",'
        ' "args": "b=1", "status": 200, "http_x_forwarded_for": "", "note": "} \\"status\\": 1"}',
    ],
)
def test_detected_formats(parse, text):
    assert parse(text).items() >= USUAL.items()


def test_an_ipv6_client_of_a_load_balancer_loses_its_port(parse):
    for client in ("2001:db8::1:5001", "[2001:db8::1]:5001"):
        text = f'h2 2025-03-03T10:00:00.5Z lb {client} - 0 0 0 200 - 1 2 "GET http://h/" "x"'
        assert parse(text)["client"] == "2001:db8::1"


def test_w3c_fields_can_change_and_hold_a_forwarded_list(parse):
    first = "#Fields: date time c-ip cs-uri-stem sc-status", "2025-03-03 09:00:00 ::1 /x 404"
    header = "#Fields: sc-status time date cs-uri-query cs-uri-stem c-ip X-Forwarded-For"
    row = parse(*first, header, "200 10:00:00 2025-03-03 b=1 /a ::1 10.0.0.1,+203.0.113.7:5001")
    assert row.items() >= USUAL.items()


@pytest.mark.parametrize(
    ("log_format", "text"),
    [
        ("combined", f"203.0.113.7 - - {REST}"),
        (
            r"%h %l %u %t \"%r\" %>s %b",
            f'203.0.113.7 - a b [{TIME}] "GET /a?b=1 HTTP/1.1" 200 5 more',
        ),
        (
            r'LogFormat "%t\t%a\t%m\t%U%q\t%s\t%>s\t%400,501{User-Agent}i" mine',
            f"[{TIME}]\t203.0.113.7\tGET\t/a?b=1\t302\t200\t",
        ),
        (
            "%{%d/%m/%Y %T}t.%{msec_frac}t %{%z}t %{X-Forwarded-For}i %h %r %>s 100%%",
            "03/03/2025 12:00:00.000 +0200 10.0.0.1, 203.0.113.7 ::1 GET /a?b=1 HTTP/1.1 200 100%",
        ),
        (
            'GlobalLog "|/bin/rotate a b" "%t %a\\\\%{X}^ti \\\n%{ms}T %r %<s"',
            f"[{TIME}] 203.0.113.7\\- 3 GET /a?b=1 HTTP/1.1 200",
        ),
        (
            '$msec $upstream_status $status $request_uri "$http_forwarded"',
            '1740996000 502, 404 : 200 200 /a?b=1 "for=203.0.113.7;proto=https"',
        ),
        ("%{begin:usec}t %a %U %q %>s", "1740996000000000 203.0.113.7 /a ?b=1 200"),
        ("%{%a %b %e %T %Y}t|%a|%r|%s", "Mon Mar  3 10:00:00 2025|203.0.113.7|GET /a?b=1|200"),
        (
            "$msec $status $scheme://$host$request_uri ${remote_addr}:$remote_port",
            "1740996000.000 200 https://site.example/a?b=1 203.0.113.7:5001",
        ),
        (
            "$time_local $upstream_addr $remote_addr $uri$is_args$args $status",
            f"{TIME} 10.0.0.1:80, 10.0.0.2:80 203.0.113.7 /a?b=1 200",
        ),
        (
            """log_format mine escape=json '{"when":"$time_iso8601",'  # Comments are fine.
                '"who":"$remote_addr","ua":"$http_user_agent","what":"$request","code":$status}';""",
            '{"when":"2025-03-03T10:00:00+00:00","who":"203.0.113.7","ua":"a\\",\\"what\\":\\"",'
            '"what":"GET /a?b=1 HTTP/1.1","code":200}',
        ),
    ],
)
def test_given_formats(parse, log_format, text):
    assert parse(text, log_format=log_format).items() >= USUAL.items()


@pytest.mark.parametrize(
    ("log_format", "cause"),
    [
        ("apache", "needs a time and a request"),
        ("$remote_addr $request", "needs a time and a request"),
        ("%{%H:%M}t %r", "cannot be read"),
        ("%t %h%u %r", "Nothing parts two fields"),
        ("log_format main '$time_local $request", "incomplete"),
        (None, "must be a string"),
    ],
)
def test_unusable_formats_are_refused(parse, log_format, cause):
    with pytest.raises(gw.InputError, match=cause):
        parse(line(), log_format=log_format)


def test_odd_requests(parse):
    assert parse(line("/a b/c d?e f")).items() >= {"path": "/a b/c d", "query": "e f"}.items()
    assert parse(line("*", method="OPTIONS"))["path"] == "*"
    assert (
        parse(line("http://Other.example:81")).items()
        >= {"host": "other.example", "path": "/"}.items()
    )
    assert parse(line(agent='a "quoted"one'))["agent"] == 'a "quoted"one'


def test_json_escapes(parse):
    record = {"ts": 1740996000.5, "uri": "/é😀", "status": 200, "agent": f"{FIREFOX}\n"}
    row = parse(json.dumps(record))
    assert (row["path"], row["agent"]) == ("/é😀", f"{FIREFOX}\\n")
    assert row["time"] == datetime(2025, 3, 3, 10, 0, 0, 500_000, UTC)


@pytest.mark.parametrize(
    "bad",
    [
        line().replace("03/Mar", "31/Feb"),
        line().replace("10:00:00", "25:00:00"),
        line(status="OK"),
        line(size="9" * 30),
        line() + ' "203.0.113',
        line()[:30] + line(),
        '{"ts":1740996000,"uri":"/a","status":200,"headers":{"a":"b"}',
        '{"ts":1740996000,"uri":"/a","status":200}{"ts":1740996001,"uri":"/b","status":200}',
        '{"time":"2025-03-03T10:00:00Z","msg":"opened","path":"/etc/app"}',
    ],
)
def test_a_bad_line_is_counted_and_harms_no_other(tmp_path, bad):
    sessions = gw.read_logs(write(tmp_path / "log", [line("/x"), bad, line("/y")]))
    assert sessions.views["page"].to_list() == ["/x", "/y"]
    assert sessions.unparsed["line", "text"].rows() == [(2, bad)]


CLOUDFRONT = {
    **{"date": "2025-03-03", "time": "10:00:00", "x-edge-location": "FRA2-C1", "sc-bytes": "5"},
    **{"c-ip": "203.0.113.7", "cs-method": "GET", "cs(Host)": "d1.cloudfront.example"},
    **{"cs-uri-stem": "/a", "sc-status": "200", "cs(Referer)": "-"},
    **{"cs(User-Agent)": FIREFOX.replace(" ", "%20"), "cs-uri-query": "b=1", "cs(Cookie)": "-"},
    **{"x-edge-result-type": "Hit", "x-edge-request-id": "r==", "x-host-header": "site.example"},
    **{"cs-protocol": "https", "cs-bytes": "9", "time-taken": "0.001", "x-forwarded-for": "-"},
    "ssl-protocol": "TLSv1.3",
}
IN_MILLISECONDS = {"timestamp(ms)": "1740996000000"} | CLOUDFRONT
ENVOY = '[2025-03-03T10:00:00.000Z] "GET /a?b=1 HTTP/2" 200 -'
CADDY = (
    '"request":{"remote_ip":"203.0.113.7","host":"site.example","uri":"/a?b=1","headers":'
    f'{{"User-Agent":["{FIREFOX}"]}}}},"status":200,"size":5,'
    '"resp_headers":{"Date":["Mon, 03 Mar 2025 10:00:01 GMT"]}}'
)


@pytest.mark.parametrize(
    "lines",
    [
        [json.dumps(CLOUDFRONT)],
        [json.dumps(IN_MILLISECONDS)],
        ["\t".join(CLOUDFRONT.values())],
        ["#Fields: " + "\t".join(IN_MILLISECONDS), "\t".join(IN_MILLISECONDS.values())],
        [
            "#Fields: date time c-ip cs-uri cs(User-Agent) sc-status bytes cs(Host)",
            f'2025-03-03 10:00:00 203.0.113.7 /a?b=1 "{FIREFOX}" 200 5 "site.example"',
        ],
        [f'{ENVOY} 0 5 3 2 "203.0.113.7" "{FIREFOX}" "id" "site.example" "10.0.2.1:80"'],
        [
            f'{ENVOY} via_upstream - "-" 0 5 3 2 "-" "{FIREFOX}" "id" "site.example" "10.0.2.1:80" '
            "outbound|80||web 10.0.0.3:4000 10.0.0.3:8080 203.0.113.7:5001 - default"
        ],
        ['{"ts":1740996000.0,' + CADDY],
        ['{"ts":1740996000000.0,' + CADDY.replace(":200", ":200.0") + ","],
        ['{"ts":"03/Mar/2025:11:00:00 +0100",' + CADDY],
        [
            "2025/03/03 10:00:00.000\t\x1b[34mINFO\x1b[0m\thttp.log.access\thandled request\t{"
            + CADDY
        ],
    ],
)
def test_vendors_formats(parse, lines):
    expected = USUAL | {"agent": FIREFOX, "host": "site.example", "bytes": 5}
    assert parse(*lines).items() >= expected.items()


def test_a_json_date_may_hold_the_whole_time(parse):
    assert parse('{"date":"2025-03-03 10:00:00","uri":"/a","status":200}')["time"] == START


def haproxy(target, captured):
    return (
        "haproxy[7]: 203.0.113.7:5001 [03/Mar/2025:10:00:00.000] web app/one 0/0/1/2/3 200 900 - - "
        f'---- 1/1/0/0/0 0/0 {captured}"GET {target} HTTP/1.1" 0/0/0/0/0 -/TLSv1.3/TLS_AES'
    )


def test_haproxy_escapes(parse):
    assert parse(haproxy("/#22caf#C3#A9#22#23", ""))["path"] == '/"café"#'
    assert parse(line("/a#22"))["path"] == "/a#22"


def test_haproxys_captured_agent_is_known_by_its_looks(tmp_path):
    agents = ["Mozilla/5.0 (Linux; Android 10; K) Appl", "curl/8.5.0", FIREFOX]
    lines = [
        haproxy(f"/{n}", f"{{site.example|{a}|}} {{nginx/1.2}} ") for n, a in enumerate(agents)
    ]
    log = write(tmp_path / "log", lines)
    assert gw.read_requests(log)["agent"].to_list() == agents
    assert gw.read_logs(log).views["page"].to_list() == ["/0", "/2"]
    assert gw.read_requests(write(log, [haproxy("/", "{nginx/1.2} ")]))["agent"][0] is None


def test_nginx_may_be_told_not_to_escape(parse):
    log_format = "log_format raw escape=none '$msec $status $request_uri';"
    assert parse(r"1740996000 200 /a\\b\x41", log_format=log_format)["path"] == r"/a\\b\x41"

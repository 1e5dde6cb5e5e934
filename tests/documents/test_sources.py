import gzip
import json
from pathlib import Path

import polars as pl
import pytest

import goeswith as gw
from goeswith._documents import pages
from goeswith._documents.encoding import decode

PROSE = ["Sourdough needs a lively starter and time.", "Saturn shows its rings in a telescope."]


@pytest.fixture
def read(tmp_path):
    def read(files, source="", **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return gw.read_documents(tmp_path / source, **options)

    return read


def test_a_folder_of_every_kind(read, tmp_path):
    documents = read(
        {
            "a.HTML": "<title> A\n page</title><p>One <b>w</b>ord<p>Two<br>lines<script>x</script>",
            "b.md": "---\ntitle: 'Front'\n---\n# Head\n\nSee [this](http://example.org/) **now**",
            "c.txt.gz": gzip.compress(b"Plain\r\ntext\n"),
            "d/1234": "<!DOCTYPE html><h1>Saved</h1>",
            "e.csv": "ID;Title;Text\n007;Row;Cell\n",
            "f.png": b"\x89PNG\0\0",
            "_sources/a.rst.txt": "A copy of the page",
        }
    )
    assert documents.rows() == [
        (str(tmp_path / "a.HTML"), "A page", "One word\n\nTwo lines", None),
        (str(tmp_path / "b.md"), "Front", "Head\n\nSee this now", None),
        (str(tmp_path / "c.txt.gz"), "", "Plain\ntext", None),
        (str(tmp_path / "d" / "1234"), "Saved", "Saved", None),
        ("007", "Row", "Cell", None),
    ]


@pytest.mark.parametrize(
    ("head", "encoding", "text"),
    [
        ('<meta charset="windows-1251">', "cp1251", "Привет"),
        ("<meta http-equiv=Content-Type content='text/html; charset=Shift_JIS'>", "sjis", "東京"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?>', "iso8859-2", "Łódź"),
        ("<meta charset=iso-8859-1>", "cp1252", "“Café”"),
        ("<meta charset=gb2312>", "gbk", "中国"),
        ("<meta charset=gbk>", "gb18030", "€𠀀"),
        ("<meta charset=x-user-defined>", "cp1252", "Café"),
        ("<!-- <meta charset=koi8-r> --><meta charset=' latin2'>", "iso8859-2", "Łódź"),
        ("<meta charset=utf-16be>", "utf-8", "Cafe"),
        ("<meta charset=utf-16>", "utf-8", "Café"),
        ("<meta charset=latin1>", "utf-8-sig", "Café"),
        ("<meta charset=nonsense>", "utf-8", "Café"),
        ("<meta charset=latin1>", "utf-8", "Café"),
        ("", "utf-8", "±§¶ é÷ ¤¦ ðþ ЖéЖé"),
        ("<meta charset=iso-2022-jp>", "iso2022-jp", "東京"),
        ("", "utf-16", "Café"),
        ("", "cp1252", "Un café très chaud à côté de la forêt"),
        ("", "cp1251", "Центральный банк снизил ставку, и рынок акций вырос до нового рекорда"),
    ],
)
def test_encodings(read, head, encoding, text):
    assert read({"a.html": f"{head}<p>{text}".encode(encoding)})["text"].to_list() == [text]


@pytest.mark.parametrize("served", ["iso-8859-2", "nonsense", None])
def test_the_servers_encoding_comes_first_if_it_is_one(served):
    page = f"<meta charset={'koi8-r' if served == 'iso-8859-2' else 'latin2'}>Łódź"
    assert decode(page.encode("iso8859-2"), served) == page


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n"])
def test_line_ends_and_colour_codes(read, end):
    lines = end.join(["---", "title: Rye", "---", "\x1b[32mSour\x1b[0m\0 dough", ""])
    assert read({"a.md": lines, "b.txt": lines}).select("title", "text").rows() == [
        ("Rye", "Sour dough"),
        ("", "---\ntitle: Rye\n---\nSour dough"),
    ]


def test_unclosed_styling_is_not_multiplied(read):
    page = "<p>" + "".join(f"<b id={n}>" for n in range(4000)) + "<p>word" * 50_000
    assert read({"a.html": page})["text"].item().count("word") == 50_000


def test_large_ordinary_markup_is_within_the_limits(read):
    shapes = f"<svg><path d='{'1 ' * 9000}'/>{'<circle r=1 />' * 9000}</svg>"
    assert read({"a.html": shapes + "<li><a href=x>word" * 9000})["text"].item().count("word")


@pytest.mark.parametrize("count", [2, 3, 30])
def test_what_a_site_repeats_is_not_content(read, count):
    template = (
        "<title>Story {0} | Acme Gazette</title><div><a href=/>Home</a> <a href=/s>Shop</a></div>"
        "<p>Text of story {0}</p><div>Subscribe to our newsletter</div>"
    )
    documents = read({f"{n:02}.html": template.format(n) for n in range(count)})
    assert documents["text"].to_list() == [f"Text of story {n}" for n in range(count)]
    assert documents["title"].to_list() == [f"Story {n}" for n in range(count)]


def test_several_sites_in_one_folder_each_lose_their_footer(read):
    documents = read({f"{n}.html": f"<p>Story {n}<p>Footer {n % 3}" for n in range(36)})
    assert not documents["text"].str.contains("Footer").any()


def test_copies_of_a_page_keep_their_text(read):
    documents = read({f"{n}.html": "<title>Same</title><p>Same text" for n in range(5)})
    assert documents.select("title", "text").rows() == [("Same", "Same text")] * 5


def test_markup_that_names_navigation(read):
    page = (
        "<header>Acme</header><div class='has-sidebar'><nav>Home</nav><ul id=Sidebar><li>Tags</ul>"
        "<article><header>Headline</header><p>The story itself</article></div><footer>©</footer>"
    )
    assert read({"a.html": page})["text"].to_list() == ["Headline\n\nThe story itself"]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Text": PROSE, "notes": PROSE[::-1]}, {}),
        ({"author": ["Ann Lee", "Bo Chan"], "Remarks": PROSE, "stars": [1, 2]}, {}),
        ({"body": PROSE, "notes": PROSE[::-1]}, {}),
        ({"title": PROSE, "section": ["food", "sky"]}, {}),
        ({"a": PROSE[::-1], "B": PROSE}, {"text": "b"}),
        ({"text": [f"<p>{text}</p>" for text in PROSE]}, {}),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "ndjson", "json", "parquet"])
def test_the_text_column_is_found(tmp_path, columns, options, kind):
    getattr(pl.DataFrame(columns), f"write_{kind}")(tmp_path / f"table.{kind}")
    documents = gw.read_documents(tmp_path / f"table.{kind}", **options)
    assert documents.rows() == [(0, "", PROSE[0], None), (1, "", PROSE[1], None)]


def test_nested_json(read):
    posts = [{"id": 5, "title": {"rendered": "Bread"}, "content": {"rendered": PROSE[0]}}]
    assert read({"posts.json": json.dumps(posts)}).rows() == [(5, "Bread", PROSE[0], None)]


def test_candidates_are_named_when_it_is_unclear(read):
    files = {"t.csv": f"question,answer\n{PROSE[0]},{PROSE[1]}\n"}
    with pytest.raises(gw.InputError, match=r"'question', 'answer'.*--text"):
        read(files, "t.csv")
    with pytest.raises(gw.InputError, match="no column 'body'"):
        read(files, "t.csv", text="body")


def test_positions_run_on_through_several_tables(read):
    assert read({"a.csv": "text\nx\ny\n", "b.csv": "text\nz\n"})["id"].to_list() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("cut.html.gz", gzip.compress(b"<p>" + bytes(range(256)))[:40], "cut short"),
        ("binary.txt", bytes(range(256)) * 9, "not text"),
        ("numbers.json", '[{"a": 1}]', "no column of text"),
        ("deep.html", "<div></span>" * 100_000, "nested more than"),
        ("wide.html", "<p" + "".join(f" a{n}" for n in range(99_999)) + ">", "attributes"),
        ("long.html.gz", gzip.compress(b"<p>" * 2_000_001), "2,000,000 tags"),
        ("deep.json", "[" * 100_000, "deep"),
        ("deep.jsonl", json.dumps({"text": "<div>" * 100_000 + "</p>"}), "nested more than"),
        ("bomb.txt.gz", gzip.compress(b" " * 8_000_000), "more than 7 MB"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_an_unreadable_file_is_reported_and_skipped(read, monkeypatch, name, content, reason):
    monkeypatch.setattr(pages, "MAX_DOCUMENT_BYTES", 7 << 20)
    with pytest.warns(gw.DataWarning, match=f"{name}.*{reason}"):
        assert read({name: content, "good.txt": "Fine"})["text"].to_list() == ["Fine"]
    with pytest.raises(gw.Error, match=reason):
        read({}, name)


def test_nothing_to_read(read):
    with pytest.raises(gw.InputError, match="no document"):
        read({"logo.png": b"\0"})


def test_a_real_site():
    folders = sorted(Path("/usr/share/doc").glob("postgresql-doc-*/html"))
    if not folders:
        pytest.skip("Debian's postgresql-doc is not installed")
    documents = gw.read_documents(folders[-1] / "sql-drop*.html")
    domain = documents.filter(title="DROP DOMAIN")["text"].item()
    assert "DROP DOMAIN removes a domain." in domain
    assert "DROP DATABASE" not in domain  # The page before it, which its navigation names.
    assert not documents["text"].str.contains(r"\bPrev\b").any()

import csv
import gzip
import io
import itertools
import json
import random
import unicodedata
import warnings

import fuzz_baskets
import polars as pl
import pytest
from baskets import make_baskets

import goeswith as gw
from goeswith._mining.baskets import read_long, read_wide

BASKETS = [["007", "crème, 1 l"], *make_baskets(40), ["007", "crème, 1 l", "milk"]]
ITEMS = sorted({item for basket in BASKETS for item in basket})
WIDTH = max(map(len, BASKETS))
PADDED = [basket + [""] * (WIDTH - len(basket)) for basket in BASKETS]
LONG = [[1000 + number, item] for number, basket in enumerate(BASKETS) for item in basket]


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def one_hot(yes, no):
    return [ITEMS, *([yes if item in basket else no for item in ITEMS] for basket in BASKETS)]


def indexed(title, rows):
    return [[title, *rows[0]], *([number, *row] for number, row in enumerate(rows[1:]))]


def described(title, values, rows):
    return [[title, *rows[0]], *([v, *row] for v, row in zip(itertools.cycle(values), rows[1:]))]


def as_bytes(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def sheet(rows):
    table = pl.DataFrame([list(map(str, row)) for row in rows], orient="row")
    return as_bytes(lambda file: table.write_excel(file, include_header=False))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="baskets"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def as_sets(baskets):
    return list(map(set, baskets.to_list() if isinstance(baskets, pl.Series) else baskets))


SAVED = {
    "commas": as_csv(BASKETS),
    "semicolons": as_csv(BASKETS, delimiter=";"),
    "tabs": as_csv(BASKETS, delimiter="\t"),
    "bars": "\n".join(map(" | ".join, BASKETS)),
    "spaces": as_csv(BASKETS, delimiter=" "),
    "all quoted": as_csv(BASKETS, quoting=csv.QUOTE_ALL),
    "blank lines": as_csv(BASKETS, lineterminator="\n").replace("\n", "\n \n,\n"),
    "comments": "# From the till\n" + as_csv(BASKETS),
    "decomposed": unicodedata.normalize("NFD", as_csv(BASKETS[:1])) + as_csv(BASKETS[1:]),
    "gzip": gzip.compress(as_csv(BASKETS).encode("utf-16")),
    "padded": as_csv(PADDED),
    "numbered": as_csv([[f"Item {n + 1}" for n in range(WIDTH)], *PADDED]),
    "numbered, ragged": as_csv([[f"item_{n}" for n in range(WIDTH)], *BASKETS]),
    "from pandas": as_csv(indexed("", [range(WIDTH), *PADDED])),
    "one column": as_csv([as_csv([basket]).strip()] for basket in BASKETS),
    "one-hot": as_csv(one_hot(1, 0)),
    "one-hot words": as_csv(indexed("", one_hot(True, False)), delimiter=";"),
    "one-hot crosses": "Sales\n\n" + as_csv(indexed("order", one_hot("x", ""))),
    "one-hot from numpy": as_csv(one_hot("1.000e+00", "0.000e+00")),
    "one-hot, names last": as_csv(row[::-1] for row in indexed("order", one_hot(1, 0))),
    "one-hot with totals": as_csv([*indexed("order", one_hot(1, 0)), ["Total", *[9] * len(ITEMS)]]),
    "one-hot, dated": as_csv(described("day", ["1/5/2024", "2/5/2024"], one_hot(1, 0))),
    "one-hot, described": as_csv(
        indexed("id", described("shop", ["A", "B"], described("paid", [2.5, 7], one_hot(1, 0))))
    ),
    "one-hot in German": as_csv(one_hot("WAHR", "FALSCH"), delimiter=";"),
    "one-hot excel": sheet(one_hot(1, 0)),
    "one-hot parquet": as_bytes(
        pl.DataFrame(one_hot(True, False)[1:], ITEMS, orient="row").write_parquet
    ),
    "excel": sheet(PADDED),
    "excel, one column": sheet([[";".join(basket)] for basket in BASKETS]),
    "json": json.dumps(BASKETS),
    "json with blanks": json.dumps([[f" {item} " for item in b] + [""] for b in BASKETS]),
    "json lines": "\n".join(json.dumps({"id": 1, "items": basket}) for basket in BASKETS),
    "parquet": as_bytes(pl.DataFrame({"items": BASKETS}).write_parquet),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("way", SAVED)
def test_baskets_are_the_same_however_they_are_saved(saved, way):
    assert as_sets(gw.read_baskets(saved(SAVED[way]))) == as_sets(BASKETS)


@pytest.mark.parametrize("title", ["Sales in May\n\n", "Shop,Mill Road\nMonth,May\n\n", "Items\n"])
def test_a_title_is_left_out_with_a_warning(saved, title):
    with pytest.warns(gw.DataWarning, match="taken for a title"):
        assert as_sets(gw.read_baskets(saved(title + as_csv(BASKETS)))) == as_sets(BASKETS)


@pytest.mark.parametrize(
    "text", ["a,b\nc,d\n", "a,b\nx,y\nx,y\na,x\n", "1 2 3\n1 2\n2 3\n", "a\n", "0 1\n1\n0\n"]
)
def test_tiny_files_are_baskets(saved, text):
    expected = [line.replace(",", " ").split() for line in text.splitlines()]
    assert gw.read_baskets(saved(text)).to_list() == expected


@pytest.mark.parametrize("items", [6, 50, 100_000])
@pytest.mark.parametrize("length", [3, 5, 20])
@pytest.mark.parametrize("spelling", ["{}", "sku{}"])
def test_baskets_of_one_length_are_baskets(saved, items, length, spelling):
    chance = random.Random(0)
    baskets = [
        [spelling.format(chance.randrange(items)) for _ in range(length)]
        for _ in range(50_000 if items > 50 else 60)
    ]
    assert len(gw.read_baskets(saved(as_csv(baskets)))) == len(baskets)


TABLES = {
    "long": [["order", "product"], *LONG],
    "long, no header": LONG,
    "long, shuffled": sorted(LONG, key=lambda row: row[1]),
    "long, all numbers": [[order, ITEMS.index(item)] for order, item in LONG],
    "long, text names": [[f"T{order}", item, 1] for order, item in LONG],
    "long, under a title": [["Sales"], [], ["product", "price", "order"]]
    + [[item, 2.5, order] for order, item in LONG],
    "long, all numbers, shuffled": sorted(
        ([order - 1000, ITEMS.index(item)] for order, item in LONG),
        key=lambda row: row[0] * row[1] % 17,
    ),
    "long, all text, shuffled": sorted(
        ([f"T{o}", item, "May"] for o, item in LONG), key=lambda row: row[0][::-1][0] + row[1]
    ),
    "long, joined": [
        ["product", "shop", "order"],
        *([item, "A", order] for order, item in LONG[::2]),
    ]
    * 2,
    "named baskets": [["id", "items"], *([f"T{n}", *basket] for n, basket in enumerate(BASKETS))],
    "numbered baskets": [[number, *basket] for number, basket in enumerate(BASKETS)],
    "counted baskets": [["Item(s)", *(f"Item {n + 1}" for n in range(WIDTH))]]
    + [[len(basket), *row] for basket, row in zip(BASKETS, PADDED, strict=True)],
    "quantities": one_hot(2, 0),
    "no names": one_hot(1, 0)[1:],
}


@pytest.mark.parametrize("layout", TABLES)
def test_a_table_is_never_mined_as_baskets_unasked(saved, layout):
    path = saved(as_csv(TABLES[layout]))
    with pytest.raises(gw.InputError, match="--by BASKET --item ITEM"):
        gw.read_baskets(path)
    with pytest.warns(gw.DataWarning, match="looks like a table"):
        assert len(gw.read_baskets(path, separator=",")) >= len(BASKETS)


@pytest.mark.parametrize(
    "text",
    [
        "1,milk\n1,tea\n2,milk\n",
        "T1,milk\nT2,\nT1,tea\n",
        "ann,milk\nbob,milk\nann,tea\n",
        "milk,ann,1 May\nmilk,bob,1 May\ntea,ann,2 June\n",
        "1 1\n1 2\n2 1\n",
        "1,1,2\n1,2,1\n2,1,1\n",
        "1001,milk,tea\n1007,tea\n1020,jam,milk,tea\n",
    ],
)
def test_a_tiny_table_with_no_header_is_refused(saved, text):
    with pytest.raises(gw.InputError, match="looks like a table"):
        gw.read_baskets(saved(text))


@pytest.mark.parametrize("rows", range(4, 40))
def test_a_long_table_is_refused_at_any_length(saved, rows):
    pairs = [[ITEMS[order - 1000].upper(), item] for order, item in LONG[:rows]]
    random.Random(rows).shuffle(pairs)
    with pytest.raises(gw.InputError, match="looks like a table"):
        gw.read_baskets(saved(as_csv(pairs)))


def test_a_long_table_with_many_flags_is_not_one_hot(saved):
    rows = [[*row, n % 2, n % 3 // 2, 0] for n, row in enumerate(LONG)]
    with pytest.raises(gw.InputError, match="--by and --item"):
        gw.read_baskets(saved(as_csv([["order", "product", "gift", "sale", "returned"], *rows])))


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (TABLES["numbered baskets"], {"by": "1"}),
        (indexed("id", [[f"item{n}" for n in range(WIDTH)], *PADDED]), {"by": "ID"}),
        (indexed("id", one_hot("yes", "no")), {"by": "id"}),
        ([["day", "items"], *(["May", "|".join(b)] for b in BASKETS)], {"item": "items"}),
        ([["day", "items"], *(["May", repr(b)] for b in BASKETS)], {"item": "items"}),
    ],
)
def test_one_basket_a_row_beside_other_columns(saved, rows, columns):
    assert as_sets(read_wide(saved(as_csv(rows)), **columns)) == as_sets(BASKETS)


@pytest.mark.parametrize(
    ("layout", "by", "item"),
    [("long, under a title", "Order", "product"), ("long, no header", "1", "2")],
)
def test_a_long_table_keeps_its_cells_as_text(saved, layout, by, item):
    table = read_long(saved(as_csv(TABLES[layout])), by=[by], item=item)
    assert table.rows() == [(str(order), item) for order, item in LONG]


@pytest.mark.parametrize("above", ["Sales\n\n", "order,product\n"])
def test_columns_by_number_leave_out_a_title_or_header(saved, above):
    table = read_long(saved(above + as_csv([*LONG, ["Total", 9]])), by=["1"], item="2")
    assert table.rows() == [(str(order), item) for order, item in LONG]


def test_a_missing_value_is_no_item(saved):
    rows = [[item or "NA" for item in row] for row in PADDED]
    with pytest.warns(gw.DataWarning, match="'NA' was taken for an empty cell"):
        assert as_sets(gw.read_baskets(saved(as_csv(rows)))) == as_sets(BASKETS)


@pytest.mark.parametrize(
    "text", ["ZA,NA\nBW\nNA,BW,ZA\n", "null,java,sql\njava,nan,c\nc,sql,java\n"]
)
def test_an_item_that_reads_like_a_missing_value_is_kept(saved, text):
    assert gw.read_baskets(saved(text)).to_list() == [line.split(",") for line in text.split()]


@pytest.mark.filterwarnings("ignore:.*taken for an empty cell")
@pytest.mark.parametrize(
    ("items", "kept"), [("ZA BW NA NULL", "ZA BW NA"), ("java sql null NA", "java sql null")]
)
def test_in_a_long_table_it_is_kept_among_its_like(saved, items, kept):
    path = saved(as_csv([["order", "product"], *enumerate(items.split())]))
    table = read_long(path, by=["order"], item="product")
    assert table["product"].drop_nulls().to_list() == kept.split()


def test_a_few_typed_baskets_of_one_length_are_baskets(saved):
    assert len(gw.read_baskets(saved("milk,bread,jam\nmilk,bread,eggs\ntea,bread,eggs\n"))) == 3


def test_codes_that_pandas_padded_with_floats_are_one_item(saved):
    baskets = gw.read_baskets(saved("0,1,2\n7,8.0,\n8,,\n9,7.0,5.0\n"))
    assert baskets.to_list() == [["7", "8"], ["8"], ["9", "7", "5"]]
    assert gw.read_baskets(saved("1,1.0,1.5\n")).to_list() == [["1", "1.0", "1.5"]]


def test_a_column_of_flags_with_a_unit_is_not_left_out(saved):
    with pytest.raises(gw.InputError, match="column 'gift' holds"):
        gw.read_baskets(saved(as_csv(described("gift", ["$0", "$1"], one_hot(1, 0)))))


def test_a_missing_value_names_no_basket_but_may_name_a_region(saved):
    path = saved("region,order,product\nNA,1,tea\nEU,NA,jam\nEU,NULL,tea\n")
    table = read_long(path, by=["region", "order"], item="product")
    assert table.rows() == [("NA", "1", "tea"), ("EU", None, "jam"), ("EU", None, "tea")]


def test_parquet_items_are_taken_as_they_are(saved):
    baskets = [["NA", " a", ""]]
    path = saved(as_bytes(pl.DataFrame({"items": baskets}).write_parquet))
    assert gw.read_baskets(path).to_list() == baskets


@pytest.mark.parametrize("columns", [{"by": "order"}, {"item": "product"}])
def test_half_the_flags_of_a_long_table_are_not_enough(saved, columns):
    with pytest.raises(gw.InputError, match="with --item"):
        read_wide(saved(as_csv(TABLES["long"])), **columns)


@pytest.mark.parametrize("value", ["#REF!", "2"])
def test_a_stray_value_in_a_one_hot_table_is_named(saved, value):
    rows = one_hot(1, 0)
    rows[5][ITEMS.index("milk")] = value
    with pytest.raises(gw.InputError, match=f"column 'milk' holds '{value}'"):
        gw.read_baskets(saved(as_csv(rows)))


def test_two_possible_separators_need_the_flag(saved):
    path = saved("/a /b\n" * 20 + "/c,d /a\n")
    with pytest.raises(gw.InputError, match="--separator"):
        gw.read_baskets(path)
    assert gw.read_baskets(path, separator="space")[-1].to_list() == ["/c,d", "/a"]


def test_several_files_are_joined_in_order(saved):
    files = [saved("a;b\nb\n", "one"), saved("[[1, 2]]", "two")]
    assert gw.read_baskets(files).to_list() == [["a", "b"], ["b"], ["1", "2"]]


def test_items_that_differ_in_case_are_pointed_out(saved):
    with pytest.warns(gw.DataWarning, match="'Milk' and 'milk'"):
        gw.read_baskets(saved("milk,tea\nMilk,tea\n"))


def test_a_basket_of_over_a_million_items_is_refused(saved):
    with pytest.raises(gw.LimitError, match="line 2: more than 1,000,000 items"):
        gw.read_baskets(saved("a,b\n" + "a," * 1_000_001))


@pytest.mark.parametrize(
    "name", ["chess", "mushroom", "connect", "retail", "T10I4D100K", "bms1", "msweb"]
)
def test_public_basket_files(shared_data, name):
    path = shared_data / "itemsets" / f"{name}.dat.gz"
    expected = [line.split() for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    with warnings.catch_warnings(action="error"):
        baskets = gw.read_baskets(path)
    assert (len(baskets), baskets[:500].to_list()) == (len(expected), expected[:500])


def test_damaged_files_give_baskets_or_one_of_our_errors():
    with fuzz_baskets.checking() as check:
        for seed in range(1000):
            check(fuzz_baskets.mutated(seed))

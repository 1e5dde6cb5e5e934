from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
import Stemmer
from articles import articles
from hypothesis import given
from hypothesis import strategies as st

import goeswith as gw
from goeswith._documents import terms
from goeswith._documents.english import STOP_WORDS
from goeswith._documents.language import Language, choose_language
from goeswith._documents.terms import count_terms

SENTENCES = {
    "en": "The banks have lowered their rates, and it is the bank that will pay for this.",
    "de": "Die Banken haben ihre Zinsen gesenkt, und es ist die Bank, die dafür zahlen wird.",
    "fr": "Les banques ont baissé leurs taux, et c'est la banque qui va payer pour cela.",
    "es": "Los bancos han bajado sus tipos, y es el banco el que pagará por ello.",
    "pt": "Os bancos baixaram as suas taxas, e não é o banco que vai pagar por isso.",
    "nl": "De banken hebben hun rente verlaagd, en het is de bank die daarvoor zal betalen.",
    "ru": "Банки снизили свои ставки, и за это будет платить банк, но не сейчас.",
    "tr": "Bankalar faizleri indirdi ve bunun için bir banka daha çok ödeme yapacak.",
    "hi": "बैंकों ने अपनी दरें घटा दी हैं और इस के लिए बैंक को भुगतान करना होगा।",
    "ta": "வங்கிகள் வட்டியைக் குறைத்தன, வங்கி பணம் செலுத்தும்.",
    "zh": "银行已经降低了利率。但是我们的银行也将为此付出代价。",
    "ja": "銀行は金利を下げました。しかし、その代償を払うのも銀行です。",
    "ko": "은행이 금리를 내렸고 그 대가는 은행의 몫이다.",
    "th": "ธนาคารได้ลดดอกเบี้ยแล้วและธนาคารจะเป็นผู้จ่ายในที่สุด",
}


def counted(text, code="en"):
    found = count_terms(pl.Series([text]), Language(code), nouns=False)
    return dict(zip(found.stems, found.counts.toarray()[0], strict=True))


WORDS = ["cat", "Cats", "CAT", "running", "runs", "the", "And", "web", "café", "42", "x"]
GAPS = [" ", "  ", "\n", "\t", ", ", ".", "/", "-", "\u00a0", " (", "\u2014", "\0"]


@given(st.lists(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS))), min_size=1))
def test_counts_match_a_word_by_word_count(documents):
    found = count_terms(pl.Series(["".join(map("".join, words)) for words in documents]))
    stem = Stemmer.Stemmer("english").stemWord
    for words, row in zip(documents, (found.counts + found.others).toarray(), strict=True):
        lowered = [word.lower() for word, _ in words if word.isalpha() and len(word) > 1]
        expected = Counter(stem(word) for word in lowered if word not in STOP_WORDS)
        assert {s: n for s, n in zip(found.stems, row, strict=True) if n} == expected


@pytest.mark.parametrize("size", [10, 500, 5000])
def test_batches_and_executors_change_nothing(monkeypatch, size):
    texts = pl.Series(["", *(row["text"] for row in articles()[:30]), "the"])
    whole = count_terms(texts)
    monkeypatch.setattr(terms, "_MAX_BATCH_BYTES", size)
    with ThreadPoolExecutor(2) as executor:
        parts = count_terms(texts, executor=executor)
    assert parts.stems.equals(whole.stems)
    assert (parts.counts != whole.counts).nnz == (parts.others != whole.others).nnz == 0


@pytest.mark.parametrize("code", SENTENCES)
def test_the_language_is_detected_and_its_word_for_bank_counted_twice(code):
    assert choose_language("auto", pl.Series([SENTENCES[code]])) == Language(code)
    repeated = [stem for stem, count in counted(SENTENCES[code], code).items() if count > 1]
    assert len(repeated) == 1
    assert repeated[0].startswith(("ban", "банк", "बैंक", "வங்", "银行", "銀行", "은행", "ธนาคาร"))


def test_a_second_language_loses_its_stop_words_too():
    texts = pl.Series([SENTENCES["en"]] * 3 + [SENTENCES["de"]])
    assert choose_language("auto", texts) == Language("en", ("de",))


def test_a_language_in_another_script_has_its_own_stems():
    texts = pl.Series([SENTENCES["en"]] * 3 + [SENTENCES["ru"]])
    stems = count_terms(texts, choose_language("auto", texts)).stems
    assert stems.filter(stems.str.contains("^(bank|банк)")).to_list() == ["bank", "банк"]


def test_one_frequent_word_does_not_make_a_language():
    texts = [f"The Coral Sea, a sea {word} the map" for word in ("en", "el", "del", "por")]
    assert choose_language("auto", pl.Series(texts + [SENTENCES["en"]] * 8)) == Language("en")


def test_keywords_alone_go_by_their_script():
    assert choose_language("auto", pl.Series(["red shoes", "de luxe bag"])) == Language("en")
    assert choose_language("auto", pl.Series(["красные туфли"])) == Language("ru")


def test_a_language_can_be_named():
    names = ("de", "German", "de-CH")
    assert {choose_language(name, pl.Series([""])) for name in names} == {Language("de")}
    with pytest.raises(gw.InputError, match="Klingon"):
        choose_language("Klingon", pl.Series([""]))


def test_spellings_of_one_word_are_one_term():
    assert counted("cafe\u0301 CAFÉ ca\u00adfé \uff43afé") == {"café": 4}
    assert counted("\x1b[32mcafé\x1b[0m") == {"café": 1}
    assert list(counted("İSTANBUL istanbul İstanbul", "tr").values()) == [3]


def test_names_of_technology_are_terms_but_addresses_and_amounts_are_not():
    text = "C++, C#, 3D, mp3 pg_dump https://example.org/a-b me@example.org 1990s 2nd 5bn 17"
    assert set(counted(text)) == {"c++", "c#", "3d", "mp3", "pg_dump"}


def test_english_counts_nouns_unless_a_text_has_none():
    found = count_terms(pl.Series(["Huge computers ate Zorblax", "", "Ate, ate!"]))
    assert found.stems.to_list() == ["ate", "comput", "huge", "zorblax"]
    assert found.counts.toarray().tolist() == [[0, 1, 0, 1], [0, 0, 0, 0], [2, 0, 0, 0]]
    assert found.others.toarray().tolist() == [[1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0]]

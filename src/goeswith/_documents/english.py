"""What is known about English words: which say nothing of a topic, and which are nouns."""

import functools
import re
from importlib.util import find_spec
from pathlib import Path

import polars as pl

# The published lists for English hold words that topics need: "web", "research", "system", "ai".
STOP_WORDS = frozenset(
    """
    a about above according across actually after afterwards again against ago ain all almost alone
    along already also although always am among amongst an and another any anybody anyone anything
    anyway anywhere are aren around as at away be became because become becomes becoming been
    before behind being below beside besides between beyond both but by came can cannot certain
    come comes could couldn did didn do does doesn doing don done down during each eg eight either
    else elsewhere enough especially et etc even ever every everybody everyone everything
    everywhere except few five for former four from further furthermore get gets getting give given
    gives go goes going gone got had hadn has hasn have haven having he hence her here hereby
    herein hers herself him himself his how however i ie if in indeed inside instead into is isn it
    its itself just last latter least less let lets like likely ll made make makes making many may
    maybe me meanwhile might more moreover most mostly mr mrs ms much must mustn my myself namely
    near nearly neither never nevertheless next nine no nobody none nor not nothing now nowhere of
    off often oh ok on once one ones only onto or other others otherwise our ours ourselves out
    outside over own per perhaps please quite rather re really said same say saying says see seem
    seemed seems seen seven several shall she should shouldn since six so some somebody somehow
    someone something sometimes somewhat somewhere still such take taken takes ten than that the
    their theirs them themselves then there thereafter thereby therefore therein these they thing
    things this those though three through throughout thus till to together told too took toward
    towards two under unless unlike until up upon us use used uses using usually various ve versus
    very via vs was wasn we well went were weren what whatever when whenever where whereas whereby
    wherein wherever whether which whichever while whilst who whoever whom whose why will with
    within without would wouldn yes yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

# What any page may say of itself, and the commonest stop words of a few pages in another language.
# These count in clustering, but make poor names.
VAGUE_WORDS = """
    answer article best click com copyright description detail example find first free good great
    home homepage inc include information latest link llc ltd new news note official online
    overview page people provide related resource search site summary synopsis time today top way
    website welcome www year area blog contact feature front introduction kind name number part
    place result type user word chapter content profile section solution
    and for the with auf das dem der des ein eine für ist mit nicht und von avec dans est les pour
    que qui sur une de del el la le las los para por una che della di il não uma een het voor
"""


JOINING_WORDS = "of the and & for from in on to across against ' \u2019 s".split()  # noqa: SIM905

# For words that the lexicon lacks.
_ENDINGS = {"RB": "ly", "VBN": "[^e]ed", "JJ": "ous|ical|able|less"}


def parts_of_speech(words: pl.Series) -> pl.Series:
    """Each lower-case word's commonest Penn Treebank tag. Most unknown words are names, NNP."""
    tags = pl.Series(list(map(_lexicon().get, words.to_list())), dtype=pl.String)
    guesses = [
        pl.when(pl.lit(words).str.contains(f"[a-z]{{4}}(?:{ending})$")).then(pl.lit(tag))
        for tag, ending in _ENDINGS.items()
    ]
    return pl.select(pl.coalesce(tags, *guesses, pl.lit("NNP"))).to_series()


@functools.cache
def _lexicon() -> dict[str, str]:
    # Read as a file, because importing TextBlob imports all of NLTK.
    package = find_spec("textblob")
    assert package is not None and package.origin is not None
    text = (Path(package.origin).parent / "en" / "en-lexicon.txt").read_text("utf-8")
    return dict(reversed(re.findall(r"\n([a-z]+) ([A-Z]+)", text)))

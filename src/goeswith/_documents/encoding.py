"""From a page's bytes to its text, by the WHATWG's rules where the page says how."""

import contextlib
import re

from goeswith._core.errors import InputError

_HEAD_BYTES = 8192
_STRAY_NULS = 3
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_DECLARED = re.compile(
    rb"""<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.I
)
# A declaration that could be read as ASCII cannot be right in naming these.
_MEANT = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}


def decode(data: bytes, charset: str | None = None) -> str:
    """Text in the given encoding, or the one that a page declares, or else the likeliest one."""
    # Hardly anything else is valid as UTF-8, and editors that convert to it keep old declarations.
    if not data.isascii():
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")

    import webencodings

    if encoding := webencodings.lookup(charset or ""):
        name = encoding.name
    elif encoding := webencodings.lookup(_declared(data)):
        name = _MEANT.get(encoding.name, encoding.name)
    elif data.isascii() and data.count(0, 0, 4096) <= _STRAY_NULS:
        name = "ascii"
    else:
        return _guess(data)
    return webencodings.decode(data, "gb18030" if name == "gbk" else name)[0]


def _declared(data: bytes) -> str:
    found = _DECLARED.search(_COMMENT.sub(b"", data[:_HEAD_BYTES]))
    return found[1].decode() if found else ""


def _guess(data: bytes) -> str:
    from chardet import detect

    text = data.decode(detect(data, prefer_superset=True)["encoding"] or "utf-8", "replace")
    if text.count("\0", 0, 4096) > _STRAY_NULS:
        raise InputError("it is not text")
    return text

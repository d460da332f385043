"""Text in DOT labels.

In a normalised label, punctuation that is part of a name is a character reference such as
``&#58;``. The bare marks that remain are structure.
"""

import html
import re

_SPECIAL = re.compile(
    r'[\x00-\x1f\x7f"&(+,/:<>\\{|}]|^\s|\s$|\.(?=\d+$)'
    r"|l(?=abel)|d(?=oublecircle)|_(?=_start)"  # words that AALpy looks for, even inside quotes
)
_REFERENCE = re.compile(r"&(?:#(\d{1,3})|#?\w{1,8});")
_TAG = re.compile(r"(?i)</?(table|tr|td|font|br|sub|sup|[biuos])(\s[^<>]*)?/?>")


def escape(text: str) -> str:
    """Return text in a form that means nothing more to Graphviz, AALpy or our reader.

    >>> escape('a:"b')
    'a&#58;&#34;b'
    """
    return _SPECIAL.sub(lambda mark: f"&#{ord(mark[0])};", text)


def unescape(text: str) -> str:
    """Undo `escape`, and drop the spaces round the text."""
    return _REFERENCE.sub(_character, text.strip()) if "&" in text else text.strip()


def _character(reference: re.Match[str]) -> str:
    return chr(int(reference[1])) if reference[1] else html.unescape(reference[0])


def normalised(label: str, may_be_html: bool, between_cells: str) -> str:
    """Turn HTML and backslashes into plain lines, and remove a record's outer braces."""
    if may_be_html and _TAG.search(label):
        label = re.sub(r"(?i)</td>\s*(?=<td)", between_cells, " ".join(label.split()))
        label = _TAG.sub("", re.sub(r"(?i)<br\b[^<>]*>|</tr>", "\n", label))
    elif "\\" in label:
        label = re.sub(r"\\(.)", lambda pair: "\n" if pair[1] in "nlr" else escape(pair[1]), label)
    label = label.strip()
    return label[1:-1].strip() if label[:1] + label[-1:] == "{}" else label

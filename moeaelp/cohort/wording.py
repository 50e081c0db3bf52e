"""Phrases that the reader's messages share."""

import re
from collections.abc import Iterable

import numpy as np

from moeaelp.arrays import Bools, Ints

_SHELL_MARKS = r'["“”„$`!\\]'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def eyes_in(marked: Bools) -> str:
    return counted(int(marked.sum()), "eye")


def listed(items: Iterable[object], most: int = 12) -> str:
    """
    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def in_a_sentence(label: str) -> str:
    """
    >>> in_a_sentence("Axial length"), in_a_sentence("IOL power"), in_a_sentence("A constant")
    ('axial length', 'IOL power', 'A constant')
    """
    return label[:1].lower() + label[1:] if label[1:2].islower() else label


def quoted(items: Iterable[str], most: int = 12) -> str:
    return listed((f"'{item}'" for item in items), most)


def row_list(rows: Ints) -> str:
    distinct = np.unique(rows)
    return f"row{'' if len(distinct) == 1 else 's'} {listed(distinct.tolist(), most=8)}"


def column_option(name: str, header: str) -> str:
    """The option that maps a header, quoted for any shell.

    Marks that a shell acts on even within quotes are left out: headers match without them.
    """
    pair = f"{name}={re.sub(_SHELL_MARKS, ' ', header).strip()}"
    return f"--column {pair}" if header.isidentifier() else f'--column "{pair}"'


def names_option(flag: str, names: Iterable[str]) -> str:
    """An option that takes a list of columns, quoted for any shell."""
    text = ",".join(re.sub(f"{_SHELL_MARKS}|,", " ", name).strip() for name in names)
    return f"{flag} {text}" if text.replace(",", "").isidentifier() else f'{flag} "{text}"'


def column_letters(position: int) -> str:
    """A spreadsheet's name for the column at a position counted from 0.

    >>> column_letters(0), column_letters(27)
    ('A', 'AB')
    """
    rest, last = divmod(position, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)

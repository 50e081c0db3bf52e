"""The language of --where. It is parsed into a tree and never executed.

condition  = all-of {"or" all-of}
all-of     = negation {"and" negation}
negation   = "not" negation | "(" condition ")" | comparison
comparison = term operator term {operator term} | term ["not"] "in" "(" term {"," term} ")"
term       = words | `header` | 'text' | "text"
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NoReturn

from moeaelp.errors import InputError

_OPERATORS = {"=": "==", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="} | {
    operator: operator for operator in ("==", "!=", "<", "<=", ">", ">=")
}
_KEYWORDS = {"&": "and", "&&": "and", "|": "or", "||": "or", "[": "(", "]": ")"}
_MAX_DEPTH = 50


@dataclass(frozen=True)
class Term:
    text: str
    quote: str = ""  # "`" around a header, "'" around text, nothing around bare words


@dataclass(frozen=True)
class ColumnTest:
    left: Term
    operator: str
    right: Term


@dataclass(frozen=True)
class Junction:
    word: str  # "and", "or" or "not"
    members: tuple["ColumnTest | Junction", ...]


Condition = ColumnTest | Junction


def parse_condition(text: str, headers: Iterable[str] = ()) -> Condition:
    """The tree of a condition, in which any of `headers` may stand without quotes."""
    parser = _Parser(_tokens(text, headers))
    condition = parser.condition(0)
    if parser.tokens:
        parser.fail("'and' or 'or'")
    return condition


def _tokens(text: str, headers: Iterable[str]) -> list[Term | str]:
    phrases = sorted((h for h in headers if re.search(r"\w\W", h)), key=len, reverse=True)
    pattern = re.compile(
        rf"\s*(?:(?P<header>{'|'.join(map(re.escape, phrases)) or '(?!)'})(?!\w)"
        r"""|(?P<quoted>`[^`]*`|'[^']*'|"[^"]*"|[‘“][^’”]*[’”])"""
        r"|(?P<mark>[<>=!]=|<>|&&|\|\||[<>=≤≥≠()\[\],&|])"
        r"""|(?P<word>[^\s<>=!≤≥≠()\[\],&|`'"]+)|(?P<stray>\S))""",
        re.IGNORECASE,
    )
    tokens: list[Term | str] = []
    for match in pattern.finditer(text):
        token = match[0].strip()
        if match["stray"]:
            raise InputError(f"--where: the {token} at character {match.end()} is out of place.")
        if match["quoted"]:
            tokens.append(Term(token[1:-1], "`" if token[0] == "`" else "'"))
        elif match["mark"] or token.lower() in ("and", "or", "not", "in"):
            tokens.append(_KEYWORDS.get(token, token.lower()))
        elif tokens and isinstance(last := tokens[-1], Term) and not last.quote:
            tokens[-1] = Term(f"{last.text} {token}")
        else:
            tokens.append(Term(token))
    return tokens


class _Parser:
    def __init__(self, tokens: list[Term | str]) -> None:
        self.tokens = tokens[::-1]

    def fail(self, expected: str) -> NoReturn:
        found = self.tokens[-1] if self.tokens else None
        place = f"before '{getattr(found, 'text', found)}'" if found else "at the end"
        raise InputError(
            f"--where: expected {expected} {place}. "
            "A condition looks like: al > 22 and iol_model in ('SN60WF', 'ZCB00')"
        )

    def accept(self, word: str) -> bool:
        found = bool(self.tokens) and self.tokens[-1] == word
        if found:
            self.tokens.pop()
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.fail(f"'{word}'")

    def series(self, word: str, member: Callable[[], Condition], between: str = "") -> Condition:
        members = [member()]
        while self.accept(between or word):
            members.append(member())
        return members[0] if len(members) == 1 else Junction(word, tuple(members))

    def condition(self, depth: int) -> Condition:
        return self.series("or", lambda: self.series("and", lambda: self.negation(depth)))

    def negation(self, depth: int) -> Condition:
        if depth > _MAX_DEPTH:
            raise InputError(f"--where: the condition is nested more than {_MAX_DEPTH} deep.")
        if self.accept("not"):
            return Junction("not", (self.negation(depth + 1),))
        if self.accept("("):
            inner = self.condition(depth + 1)
            self.expect(")")
            return inner
        return self.comparison()

    def comparison(self) -> Condition:
        left = self.term()
        if self.accept("not"):
            self.expect("in")
            return Junction("not", (self.membership(left),))
        if self.accept("in"):
            return self.membership(left)
        links = []
        while self.tokens and self.tokens[-1] in _OPERATORS:
            links.append(ColumnTest(left, _OPERATORS[str(self.tokens.pop())], left := self.term()))
        if not links:
            self.fail("a comparison such as >= or in")
        return links[0] if len(links) == 1 else Junction("and", tuple(links))

    def membership(self, column: Term) -> Condition:
        self.expect("(")
        choices = self.series("or", lambda: ColumnTest(column, "==", self.term()), between=",")
        self.expect(")")
        return choices

    def term(self) -> Term:
        if not (self.tokens and isinstance(term := self.tokens[-1], Term)):
            self.fail("a column or a value")
        self.tokens.pop()
        return term

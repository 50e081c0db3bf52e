"""A --where condition in the words of a paper, to follow "eyes with"."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from moeaelp.cohort.eyes.conditions import ColumnTest, Condition, Junction

_RELATIONS = {
    "==": "{}",
    "!=": "other than {}",
    "<": "below {}",
    "<=": "of at most {}",
    ">": "above {}",
    ">=": "of at least {}",
}
_DATE_RELATIONS = {"<": "before {}", "<=": "on or before {}", ">": "after {}", ">=": "from {} on"}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class WordedTest(NamedTuple):
    """One comparison, with its column and its value as a reader should see them."""

    subject: str
    sign: str
    value: str
    is_date: bool = False


def criteria(condition: Condition) -> Iterator[Condition]:
    """The parts of a condition that must all hold."""
    if isinstance(condition, Junction) and condition.word == "and":
        for member in condition.members:
            yield from criteria(member)
    else:
        yield condition


def in_words(
    condition: Condition, word: Callable[[ColumnTest], WordedTest], negated: bool = False
) -> str:
    if isinstance(condition, ColumnTest):
        return _phrase(word(condition), negated)
    members = condition.members
    if condition.word == "not":
        return in_words(members[0], word, not negated)
    tests = [word(member) for member in members if isinstance(member, ColumnTest)]
    is_choice = condition.word == "or" and len(tests) == len(members)
    if is_choice and {(test.subject, test.sign) for test in tests} == {(tests[0].subject, "==")}:
        values = " or ".join(dict.fromkeys(test.value for test in tests))
        return _phrase(tests[0]._replace(value=values), negated)
    parts = [
        in_words(member, word, negated)
        if isinstance(member, ColumnTest)
        else f"({in_words(member, word, negated)})"
        for member in members
    ]
    return (" and " if (condition.word == "and") != negated else " or ").join(parts)


def _phrase(test: WordedTest, negated: bool) -> str:
    relations = _RELATIONS | _DATE_RELATIONS if test.is_date else _RELATIONS
    relation = relations[_OPPOSITES[test.sign] if negated else test.sign]
    return f"{test.subject} {relation.format(test.value)}"

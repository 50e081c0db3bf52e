"""What an answer is made of."""

from dataclasses import dataclass

from moeaelp.reporting.tables.printed import Table

ADD_CYLINDERS = "Add the cylinders to your file, and run this again on spherical equivalents."


@dataclass(frozen=True)
class Finding:
    """A claim in one sentence, and the numbers behind it. `verdict` gives it a colour."""

    claim: str
    evidence: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Answer:
    """`basis` says how the errors were measured, and `figure` is a name in the figures' registry.

    The run's notices stand with `doubts`, and need not be repeated there.
    """

    basis: str
    findings: list[Finding]
    doubts: list[str]
    next_step: str = ""
    table: Table | None = None
    figure: str = ""

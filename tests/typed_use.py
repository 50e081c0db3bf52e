"""For mypy, away from the checkout: it must accept these calls, and reject each that is ignored."""

from pathlib import Path
from typing import TYPE_CHECKING

import moeaelp

if TYPE_CHECKING:
    run: moeaelp.Run = moeaelp.compare("a.csv", splits=3)
    moeaelp.compare(Path("a.csv"), methods="ols,ridge", predictors=["al"], limits=[0.5], out="b")
    moeaelp.compare("a.csv", constants={"A": 119}, column={"al": "Length"}, progress=print)
    moeaelp.demo(eyes=100, formats=["png"])
    moeaelp.check("a.xlsx", sheet=2, column="al=Length")
    moeaelp.predict("a.csv", equation=moeaelp.fit("a.csv"))
    moeaelp.evaluate("a.csv", equation="b", formula="srkt", constants="A=119")
    moeaelp.constants("a.csv", formula="srkt")
    moeaelp.report(moeaelp.batch("study.toml"))
    moeaelp.select("a.csv", max_terms=5, force_in=["al"], squares=True)
    moeaelp.simulate()
    moeaelp.plan(difference=0.03)
    moeaelp.plan("a.csv", predictions="Kane,Barrett", metric="sd")
    moeaelp.plot([run, "b"], figure="front", xlim=(0.1, 0.2), width=120).savefig("c.pdf")

    moeaelp.plan(diference=0.03)  # type: ignore[call-arg]
    moeaelp.comapre("a.csv")  # type: ignore[attr-defined]
    moeaelp.compare("a.csv", splitz=3)  # type: ignore[call-arg]
    moeaelp.compare("a.csv", splits="three")  # type: ignore[arg-type]

"""The answer of select: how many predictors are worth measuring, and which."""

from collections.abc import Iterator

from moeaelp.cohort.wording import counted, listed
from moeaelp.reporting.answer.about_methods import RELATIONS
from moeaelp.reporting.answer.doubts import run_doubts
from moeaelp.reporting.answer.parts import Answer, Finding
from moeaelp.reporting.contrasts import against_all
from moeaelp.reporting.labels import columns_in_words
from moeaelp.reporting.tables.selected import (
    baseline_words,
    best_subset,
    recommended_size,
    shows_a_gain,
    size_tables,
)
from moeaelp.reporting.view import View
from moeaelp.runs.manifests import SelectManifest
from moeaelp.settings.names import LASSO, SPARSE

_STEADY = 0.8  # as a share of the splits


def subsets_answer(view: View) -> Answer:
    findings = _what_to_measure(view) if shows_a_gain(view) else _no_gain(view)
    return Answer(
        f"{view.basis} The predictors were chosen anew in every fit.",
        [*findings, *_against_others(view)],
        [*run_doubts(view), *_doubts(view)],
        _next_step(view),
        next(size_tables(view)),
        "subset_sizes",
    )


def _candidates(view: View) -> str:
    facts = view.facts.as_kind(SelectManifest)
    return counted(len(facts.predictors) - len(facts.forced), "candidate")


def _no_gain(view: View) -> Iterator[Finding]:
    mae = view.table("sizes")["held_out_mae"]
    yield Finding(
        f"No subset is shown to predict better than {baseline_words(view)}.",
        f"The search had {_candidates(view)}. The MAE is {view.amount(mae.iloc[0])} without them, "
        f"and {view.amount(mae.iloc[1:].min())} at the least with them. The best subsets may fit "
        "these eyes only by chance.",
        "inconclusive",
    )


def _what_to_measure(view: View) -> Iterator[Finding]:
    sizes, size = view.table("sizes").set_index("size"), recommended_size(view)
    mae, shares = sizes["held_out_mae"], best_subset(view, size)
    evidence = (
        f"The MAE is {view.amount(mae[size])}, against {view.amount(mae.iloc[0])} with "
        f"{baseline_words(view)}"
    )
    if (best := mae.idxmin()) != size:
        evidence += f" and {view.amount(mae[best])} with {best}"
    which = f": {listed(shares.index, most=size)}" if size else ""
    yield Finding(
        f"The smallest equation that is as good as the best has {counted(size, 'predictor')}"
        f"{which}.",
        f"{evidence}. The search had {_candidates(view)}.",
        "better",
    )
    if view.splits < 2 or not size:
        return
    unsteady = shares[shares < _STEADY]
    if len(unsteady):
        seldom = listed((f"{name} {share:.0%}" for name, share in unsteady.items()), most=size)
        yield Finding(
            "Other eyes could lead to other predictors.",
            f"Some are chosen in only a part of the splits: {seldom}.",
        )
    else:
        yield Finding(
            "The choice is steady.", f"Each is chosen in {_STEADY:.0%} of splits or more."
        )


def _against_others(view: View) -> Iterator[Finding]:
    if SPARSE not in view.methods:
        return
    for row in against_all(view, SPARSE).itertuples():
        if row.against not in (LASSO, view.best_formula, view.reference) and row.verdict != "worse":
            continue
        rival = "the lasso" if row.against == LASSO else view.label(row.against)
        claim = f"Selecting predictors is {RELATIONS[row.verdict]} {rival}."
        if row.against == LASSO and row.verdict == "worse":
            claim = "The lasso, which shrinks many predictors, predicts better than a selection."
        yield Finding(
            claim,
            f"The MAE is {view.amount(row.mae)} with {view.label(SPARSE)}, which also picks its "
            f"own size, against {view.amount(row.mae_against)} (95% interval of the difference, "
            f"{view.interval(row.low, row.high)}).",
            row.verdict,
        )


def _next_step(view: View) -> str:
    if not shows_a_gain(view):
        return "Change nothing on this evidence. More eyes may show a gain that these cannot."
    if view.settings["squares"] or view.settings["products"]:
        return "To save an equation with a square or a product, add that column to your file first."
    return (
        f"Save an equation with “moeaelp fit --method {SPARSE}” and the same --predictors (all, if "
        "you gave none). Then test it on later eyes."
    )


def _doubts(view: View) -> Iterator[str]:
    facts, last = view.facts.as_kind(SelectManifest), view.table("sizes").iloc[-1]
    if shows_a_gain(view):
        yield (
            "The size was picked on these same held-out eyes, which flatters its MAE a little. "
            f"For a paper, quote that of {view.label(SPARSE)}."
        )
        if last["best"] and last["size"] == view.settings["max_terms"] < len(facts.predictors):
            yield "The largest size did best, so more predictors may do better: raise --max-terms."
    if facts.optics_needs:
        needs = columns_in_words(facts.optics_needs)
        yield (
            "Sizes count the predictors of the lens position. Every size has the same optics, "
            f"which also needs {needs}."
        )

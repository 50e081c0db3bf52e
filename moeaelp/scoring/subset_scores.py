"""The tables of a selection: the best subset of each size, and what each size does on new eyes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from moeaelp.arrays import Eyes
from moeaelp.execution.task_records import coefficient_columns
from moeaelp.methods import notation
from moeaelp.methods.design import Design
from moeaelp.methods.model import Model
from moeaelp.scoring.held_out_errors import HeldOutErrors
from moeaelp.scoring.verdict_tables import judge_pairs
from moeaelp.search.arc import arc_of
from moeaelp.search.indicators import spread_along
from moeaelp.search.objectives import TrainingArrays

_ARC_POINTS = 30
_LEVEL = 0.05


def size_table(
    scored: HeldOutErrors, sizes: Sequence[int], margin: float, limit: float
) -> pd.DataFrame:
    """Each size against the best, and against the first, which has only the forced predictors.

    `scored` has one method for each of `sizes`. A gain must hold after Holm's adjustment.
    """
    places, layout = np.arange(len(sizes)), scored.layout
    mae = np.average(np.abs(scored.errors), axis=0, weights=layout.weight)
    best = int(np.argmin(mae))

    def against(other: int) -> pd.DataFrame:
        rest = np.delete(places, other).tolist()
        rows = judge_pairs(scored, rest, [other] * len(rest), margin=margin, limit=limit)
        return rows.set_axis(rest[: len(rows)]).reindex(places)

    loss, gain = against(best), against(0)
    is_as_good = (loss["verdict"] == "equivalent").to_numpy() | (places == best)
    is_chance = (gain["verdict"] == "better") & (gain["p_adjusted"] >= _LEVEL)
    return pd.DataFrame(
        {
            "size": sizes,
            "held_out_mae": mae,
            "best": places == best,
            "recommended": places == np.argmax(is_as_good),
            "excess": mae - mae[best],
            "excess_low": loss["low"],
            "excess_high": loss["high"],
            "against_best": loss["verdict"],
            "gain": mae[0] - mae,
            "gain_low": -gain["high"],
            "gain_high": -gain["low"],
            "against_none": gain["verdict"].mask(is_chance, "inconclusive"),
        }
    )


def share_table(split_subsets: pd.DataFrame, members: pd.DataFrame, splits: int) -> pd.DataFrame:
    """How often each predictor is in the best subset of each size. `members` is of all eyes."""
    keys = ["size", "predictor"]
    shares = (split_subsets.groupby(keys).size() / splits).rename("share").reset_index()
    table = shares.merge(members[keys], how="outer", indicator="found").fillna({"share": 0.0})
    table["on_all_eyes"] = table.pop("found") != "left_only"
    return table.sort_values(["size", "share"], ascending=[True, False], ignore_index=True)


@threadpool_limits.wrap(1)  # so that no table depends on the number of cores
def subset_tables(
    members: pd.DataFrame, models: Mapping[int, Model], eyes: Eyes, sizes: pd.DataFrame, errors: str
) -> dict[str, pd.DataFrame]:
    """`subsets` and `subset_front`, from the fit to all `eyes`: its `members` and its `models`."""
    rows, arcs = [], []
    held_out = sizes.set_index("size")["held_out_mae"]
    for size, own in members.groupby("size"):
        model = models[size]
        error = model.target.observed(eyes) - model.predict(eyes)
        rows.append(
            {
                "size": size,
                "predictors": " + ".join(own["predictor"]),
                "rmse": np.sqrt(np.mean(error**2)),
                "mae": np.abs(error).mean(),
                "held_out_mae": held_out[size],
                "certified": own["certified"].all(),
                "equation": notation.as_text(model),
                "optics": model.target.describe_optics(),
            }
        )
        design = Design.of(eyes, model.target.for_training(), tuple(own["predictor"]))
        sample = TrainingArrays(design.matrix, design.observed, design.ratio, errors)
        arc, _ = arc_of(sample, design.least_squares)
        shown = spread_along(arc.f1, arc.f2, _ARC_POINTS)
        points = {"size": size, "f1": arc.f1[shown], "f2": arc.f2[shown]}
        arcs.append(pd.DataFrame(points | coefficient_columns(design, arc.coefficients[shown])))
    front = pd.concat(arcs, ignore_index=True).fillna(0.0)
    return {"subsets": pd.DataFrame(rows), "subset_front": front}

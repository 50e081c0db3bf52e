"""The table of methods. A new method or formula is one file and one line here."""

from typing import NamedTuple


class Entry(NamedTuple):
    label: str
    # "module.NAME", in moeaelp.methods or, for a formula, in moeaelp.optics.formulas.
    source: str
    kind: str = "linear"  # or "learner", or "formula"
    default: bool = False


METHODS = {
    "pareto": Entry("Pareto (arc mean)", "pareto.Pareto", default=True),
    "pareto-knee": Entry("Pareto (knee)", "pareto.Pareto", default=True),
    "pareto-min-mean": Entry("Pareto (least mean)", "pareto.Pareto", default=True),
    "pareto-min-sd": Entry("Pareto (least SD)", "pareto.Pareto", default=True),
    "pareto-stable": Entry("Pareto (stable)", "stable.StablePareto", default=True),
    "stepwise": Entry("Stepwise", "stepwise.Stepwise", default=True),
    "ols": Entry("Least squares", "controls.LeastSquares", default=True),
    "ridge": Entry("Ridge", "controls.Ridge", default=True),
    "lad": Entry("Least absolute", "controls.LeastAbsolute"),
    "srkt": Entry("SRK/T", "srkt.SRKT", "formula", default=True),
    "haigis": Entry("Haigis", "haigis.HAIGIS", "formula", default=True),
    "haigis-triple": Entry("Haigis (triple)", "haigis.HAIGIS_TRIPLE", "formula", default=True),
    "hoffer-q": Entry("Hoffer Q", "hoffer_q.HOFFER_Q", "formula", default=True),
    "holladay1": Entry("Holladay 1", "holladay.HOLLADAY", "formula", default=True),
    "holladay1-wk": Entry(
        "Holladay 1 (Wang-Koch)", "holladay.HOLLADAY_WANG_KOCH", "formula", default=True
    ),
    "srk2": Entry("SRK II", "srk2.SRK2", "formula"),
    "t2": Entry("T2", "srkt.T2", "formula"),
    "castrop": Entry("Castrop", "castrop.CASTROP", "formula", default=True),
    "pareto-sparse": Entry("Pareto (sparse)", "selecting.sparse.SparsePareto"),
    "lasso": Entry("Lasso", "selecting.lasso.Lasso"),
    "mlp": Entry("Neural network", "network.NeuralNetwork", "learner"),
    "boosting": Entry("Gradient boosting", "boosting.Boosting", "learner"),
}
FORMULA_NAMES = tuple(name for name, entry in METHODS.items() if entry.kind == "formula")
PARETO_RULES = tuple(name for name, entry in METHODS.items() if entry.source == "pareto.Pareto")
RECOMMENDED = "pareto-stable"
SPARSE, LASSO = SELECTING = "pareto-sparse", "lasso"  # these can take more predictors than eyes
EVERY_CANDIDATE = "all"  # in --predictors
ALGORITHMS = {
    "nsga2": "NSGA-II",
    "pymoo-nsga2": "NSGA-II (pymoo's)",
    "nsga3": "NSGA-III",
    "moead": "MOEA/D",
    "sms-emoa": "SMS-EMOA",
    "spea2": "SPEA2",
}
EQUATION_FILE = "equation.json"
# What `evaluate` calls the first saved equation. Later ones are "equation 2" and so on.
SAVED_EQUATION = "equation"

# Wide enough for any optimised lens, and narrow enough to catch a slipped decimal point.
CONSTANT_LIMITS = {
    "A": (100.0, 130.0),
    "pACD": (0.0, 12.0),
    "SF": (-6.0, 8.0),
    "a0": (-30.0, 30.0),
    "a1": (-3.0, 3.0),
    "a2": (-1.5, 1.5),
    "C": (-1.0, 2.0),
    "H": (-6.0, 6.0),
    "R": (-6.0, 6.0),
}

MOST_PREDICTORS = 100
MOST_CANDIDATES = 500  # where every fitted method is one of SELECTING
MOST_TERMS = 30
INNER_FOLDS = 5  # in which a selecting method chooses its size or penalty
MOST_POPULATION = 100_000

"""A network learns the back-calculated lens position: 709 eyes train, 177 and 557 test.

Follows "A New Intraocular Lens Power Formula Integrating an Artificial Intelligence-Powered
Estimation for Effective Lens Position Based on Chinese Eyes". The network is trained afresh, since
the paper's weights are unpublished. Closed formulas enter only as columns of predictions.
"""

import pandas as pd
from common import clean_table, keep_figures, keep_table, new_parser, run_script, saved_as, source

import moeaelp

COLUMNS = ["method", "eyes", "mean_error", "sd", "mae", "medae", "within_0.25", "within_0.5"]
PAPER = [
    {"method": "mlp", "test": "internal", "eyes": 177, "sd": 0.25},
    {
        "method": "mlp",
        "sd": 0.38,
        "mae": 0.28,
        "medae": 0.22,
        "within_0.25": 0.5745,
        "within_0.5": 0.8492,
    },
    {"method": "srkt", "sd": 0.45},
    {"method": "holladay1", "sd": 0.48},
    {"method": "hoffer-q", "sd": 0.48, "within_0.25": 0.4470},
]
REOPTIMISED = "external, re-optimised"


def run(options):
    if options.cohort:
        reading = {"lane": options.lane}
        eyes = clean_table(options.cohort, options, **reading)
        external = options.external and clean_table(options.external, options, **reading)
        if "patient" in eyes:
            eyes = eyes.drop_duplicates("patient")
    else:
        eyes = moeaelp.simulate(eyes=709 + 177, seed=options.seed, lenses=5)
        external = moeaelp.simulate(eyes=557, seed=options.seed + 1)
    train = eyes.sample(frac=0.8, random_state=options.seed)

    tables = []
    for name, test in (("internal", eyes.drop(train.index)), ("external", external)):
        if test is None:
            continue
        study = moeaelp.compare(
            train,
            external=test,
            target="refraction",
            optics="thin",  # as the paper has it
            predictors="al,r_front,acd,lt",
            methods="mlp,pareto-stable,ols,srkt,holladay1,hoffer-q,haigis",
            predictions=options.predictions,
            **saved_as(name, options),
        )
        tables.append(study.accuracy[COLUMNS].assign(test=name))
    if external is not None:
        tables.append(study.reoptimised_accuracy[COLUMNS].assign(test=REOPTIMISED))
    paper = pd.DataFrame([{"test": REOPTIMISED, "eyes": 557} | row for row in PAPER])
    ours = pd.concat(tables).assign(source=source(study))
    keep_table(pd.concat([ours, paper.assign(source="paper")]), "accuracy", options)
    tests = study.reoptimised_tests.query("test == 'sd-hc4' and method_a == 'mlp'")
    keep_table(tests.assign(source=source(study)), "sd_tests", options)
    moeaelp.report(study, methods="mlp,srkt,holladay1,hoffer-q", jobs=options.jobs)
    keep_figures(study, ["shares", "biometry"], options)


if __name__ == "__main__":
    parser = new_parser(__doc__, "jin-ai")
    parser.add_argument("--external", help="eyes from another centre")
    parser.add_argument("--predictions", help="columns of other formulas' predictions, as a,b")
    parser.add_argument("--lane", type=float, help="the refraction lane, in metres")
    run_script(parser, run)

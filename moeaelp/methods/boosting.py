"""Gradient boosting: many shallow trees, each on a random part of the eyes."""

from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor

from moeaelp.methods.learners import Examples, Learner
from moeaelp.methods.rules import Trees

_DEPTH = 3
_STEPS_IN_AN_SD = 16
_FEWEST_EYES_IN_A_LEAF = 5  # so that no leaf is the error of one or two eyes
_LEARNING_RATE = 0.04
_MOST_EYES_FOR_A_TREE = 3000


class Boosting(Learner):
    def train(self, examples: Examples, seed: int, scaling: dict[str, Any]) -> Trees:
        features, position, weights = examples
        booster = GradientBoostingRegressor(
            n_estimators=250,
            learning_rate=_LEARNING_RATE,
            max_depth=_DEPTH,
            min_samples_leaf=int(np.clip(len(position) // 30, _FEWEST_EYES_IN_A_LEAF, 20)),
            subsample=min(0.5, _MOST_EYES_FOR_A_TREE / len(position)),
            max_features=0.5,
            init="zero",
            random_state=seed,
        )
        # A threshold is midway between two eyes' values. On a grid, it gives neither away.
        on_grid = np.round(features * _STEPS_IN_AN_SD) / _STEPS_IN_AN_SD
        trees = as_trees(booster.fit(on_grid, position, sample_weight=weights), scaling)
        # With all their digits, 2,000 leaves could be solved for the positions of a small cohort.
        return trees.model_copy(update={"leaf": np.round(trees.leaf, 4).tolist()})


def as_trees(booster: GradientBoostingRegressor, scaling: dict[str, Any]) -> Trees:
    """The booster as plain numbers. An early leaf is repeated down to the full depth."""
    feature, threshold, leaf = [], [], []
    for estimator in booster.estimators_[:, 0]:
        tree, nodes = estimator.tree_, [0]
        for place in range(2**_DEPTH - 1):
            children = [tree.children_left[nodes[place]], tree.children_right[nodes[place]]]
            nodes += children if children[0] >= 0 else [nodes[place]] * 2
        forks, leaves = nodes[: 2**_DEPTH - 1], nodes[2**_DEPTH - 1 :]
        feature.append(np.maximum(tree.feature[forks], 0).tolist())
        threshold.append(tree.threshold[forks].tolist())
        leaf.append((booster.learning_rate * tree.value[leaves, 0, 0]).tolist())
    return Trees(depth=_DEPTH, feature=feature, threshold=threshold, leaf=leaf, **scaling)

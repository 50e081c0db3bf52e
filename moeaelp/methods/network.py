"""The 32-16-8 network of Lou and others (the Jin-AI formula), trained on the user's eyes."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from moeaelp.methods.learners import Examples, Learner
from moeaelp.methods.rules import Network

_VALIDATION_SHARE = 0.1
_FEWEST_VALIDATION_EYES = 3


class NeuralNetwork(Learner):
    def train(self, examples: Examples, seed: int, scaling: dict[str, Any]) -> Network:
        features, position, weights = examples
        share = max(_VALIDATION_SHARE, _FEWEST_VALIDATION_EYES / len(position))
        # Early stopping is ours. The rest is the paper's, and Adam's betas are the defaults.
        network = MLPRegressor(
            hidden_layer_sizes=(32, 16, 8),
            learning_rate_init=0.001,
            batch_size=min(64, int((1 - share) * len(position)) - 1),
            alpha=0.0001,
            max_iter=300,
            early_stopping=True,
            validation_fraction=share,
            n_iter_no_change=max(10, 20_000 // len(position)),  # about 300 steps of Adam
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # 300 epochs is the protocol
            network.fit(features, position, sample_weight=weights)
        return Network(
            weights=[layer.tolist() for layer in network.coefs_],
            biases=[layer.tolist() for layer in network.intercepts_],
            **scaling,
        )

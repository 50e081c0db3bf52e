"""What predict says of each eye on a list."""

import moeaelp


def test_an_eye_is_marked_beyond_either_end_of_the_training_range():
    eyes = moeaelp.simulate(eyes=60, seed=8)
    fitted = moeaelp.fit(eyes, method="ols", predictors=["al"], jobs=1)
    least, most = fitted.equation["ranges"]["al"]
    new = eyes.head(4).assign(al=[least - 0.01, least, most, most + 0.01])
    found = moeaelp.predict(new, equation=fitted)
    assert list(found["outside_training_range"]) == [True, False, False, True]

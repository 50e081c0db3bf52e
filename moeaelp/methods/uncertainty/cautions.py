"""When a prediction gets a note. `predict` and the workbook both go by these."""

POWER_STEP = 0.5  # D
PLAUSIBLE_POSITIONS = (2.5, 9.0)  # mm
FEW_EYES = 10  # with fewer, a lens's intercept leaves a power uncertain by over ±0.35 D
# 3.05 − 0.55 falls short of 2.5 by rounding alone, and must not count as below it.
SLACK = 1e-9
UNLIKE = "each measurement is in range, but together they are unlike the training eyes"
OUTSIDE_THE_EYE = "the predicted position is outside the eye"
IMPLAUSIBLE = "the predicted position is implausible: check the constants and the measurements"
NOT_MADE = "no lens is made in this power"
FITTED_TO_SPHERES = (
    "This equation was fitted to spheres with no cylinder, so it predicts no spherical equivalent "
    "and its powers are not fit for choosing a lens."
)

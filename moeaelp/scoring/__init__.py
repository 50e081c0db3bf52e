"""Scores over eyes and over splits, contrasts and influence."""

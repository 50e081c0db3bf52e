"""Methods that choose among candidate predictors, of which there may be more than eyes."""

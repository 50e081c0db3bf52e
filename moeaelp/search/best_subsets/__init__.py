"""The front of squared error against the number of predictors, found on the Gram matrix."""

"""A manuscript's sentences, made from the run's own settings and numbers."""

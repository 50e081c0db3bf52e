"""How far an equation may be trusted for one eye."""

"""Figures, tables and the report, from saved results."""

import lazy_loader

# matplotlib is slow to load, and a spreadsheet does not need it.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["figures"])

"""Reproduces both papers' results, as one page that sets what was expected against what was obtained."""

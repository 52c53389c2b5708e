"""Checking a model on a clinic's own patients, and fitting it to them.

`training`, `ladder`, `recalibration`, `extension` and `dossier` do the fitting. The rest loads no training
library, so that the window can use it, and reaches the fitting through `child`.
"""

"""Everything that Glycast knows and computes, with no user interface."""

import os

VERSION = "0.1.0"

# onnxruntime reads this at its first import, and otherwise sends telemetry before its API can stop it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# These libraries' threads spin while they wait for each other. With other programs on the same two cores,
# that turns seconds of training into minutes. Each library reads its variable once, when it is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# dice-ml draws a progress bar, which fails where a windowed program has no stderr. tqdm reads this at import.
os.environ["TQDM_DISABLE"] = "1"

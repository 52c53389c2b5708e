"""Everything that Glycast knows and computes, with no user interface."""

import os

VERSION = "0.1.0"

# onnxruntime reads this at its first import, and otherwise sends telemetry. Its API switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

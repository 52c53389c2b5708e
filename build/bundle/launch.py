"""Where both frozen programs start, and so do their child processes."""

import os
import sys
from pathlib import Path

from desktop.cli import main

# A windowed program on Windows has no console, and libraries that print progress do not expect that.
for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:
        setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

sys.exit(main())

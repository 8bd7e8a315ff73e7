"""Switches for those who work on kernels. They are read once, before anything compiles."""

import os

# Check every access to a buffer, and fill fresh buffers with poison.
DEBUG = os.environ.get("FASTCV_DEBUG", "") not in ("", "0")

# Doubles in a vector. Kernels are right at 4 and at 8.
LANES = int(os.environ.get("FASTCV_LANES") or 4)

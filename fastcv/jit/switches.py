"""Switches for those who work on kernels. They are read once, before anything compiles."""

import os

from numba import config
from numba.core.codegen import get_host_cpu_features

# Check every access to a buffer, and fill fresh buffers with poison.
DEBUG = os.environ.get("FASTCV_DEBUG", "") not in ("", "0")

# Doubles in a vector. Kernels are right at 4 and at 8, on any processor.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = int(os.environ.get("FASTCV_LANES") or (8 if "+avx512f" in _FEATURES.split(",") else 4))

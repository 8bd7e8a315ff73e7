"""Models on seasonally adjusted values, as in the M4 competition."""

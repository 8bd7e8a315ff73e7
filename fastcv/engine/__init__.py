"""Blocks of series go through the kernels on threads, and come back as sums or forecasts."""

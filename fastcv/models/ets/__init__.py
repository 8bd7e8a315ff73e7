"""Exponential smoothing in state space form."""

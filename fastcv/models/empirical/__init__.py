"""Intervals from a model's own earlier errors."""

"""Frames, arrays and files, read into typed columns."""

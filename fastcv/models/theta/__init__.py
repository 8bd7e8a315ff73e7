"""The Theta method of the M4 competition."""

"""A user's table of forecasts: what its columns mean, and which rows belong to which series."""

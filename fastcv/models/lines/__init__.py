"""What the closed-form models share. Each forecast is a line: `value + slope * (target - when)`.

A family's *scan* finds the line at every position of a tile. The rest is here, once: reading
forecasts and fitted values off the lines, their variances, and sliding windows.
"""

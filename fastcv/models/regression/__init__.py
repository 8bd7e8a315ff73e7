"""Mean and Trend: each season's mean, and one least-squares slope for all seasons.

Three scans gather the same five sums over a season's observed rows: of 1, t, t², y and t·y. Values
and times are taken from a row inside the window, so a high level or a late date costs no digits.
"""

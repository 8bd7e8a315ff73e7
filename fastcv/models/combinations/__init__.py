"""Models that make one forecast out of several models'."""

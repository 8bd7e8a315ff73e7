"""From rows in any order to series of evenly spaced values."""

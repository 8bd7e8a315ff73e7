"""How a panel's data turned out to be written, so that its forecasts and cutoffs read alike."""

from dataclasses import dataclass


@dataclass
class Conventions:
    """Open while the data is read, which fills it in. Later readings only follow it.

    A few stamps often allow two readings where the whole history allows one: 202301 to 202312 are
    months, unless the data's keys run on to 202352.
    """

    closed: bool = True
    parsed: bool = False  # whether the times were text or numbers
    numbers: str | None = None  # the `date_format` of times that are numbers
    order: str | None = None  # of day, month and year, or of year and week
    first_year: int | None = None  # of the hundred that two digits stand for

    def learn(self, **found: str | int | bool) -> None:
        if not self.closed:
            vars(self).update(found)

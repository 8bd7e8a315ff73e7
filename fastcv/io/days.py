"""The calendar day that one piece of text names: 2015-01-04, 4/1/15, Jan 2015, 2015 Q1, ..."""

import re
from datetime import date, datetime
from functools import cache

ORDERS = ("dmy", "mdy", "ymd")  # the ways to read three numbers when none is plainly the year
YEAR_WEEK = "yw"  # in place of an order: 2022-13 is a week

_CENTURY_PIVOT = 50  # two-digit years run from 1950 to 2049, unless a column shows otherwise
_MONTHS = (  # in English, German, French, Spanish, Italian, Portuguese and Dutch
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_FILLER = re.compile(
    r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b|\b(of|de)\b"
    r"|(?<=\d)(st|nd|rd|th)\b|(?<![^\W\d_])[fc]y(?![^\W\d_])|[年月日년월일]"
)
_SEPARATORS = re.compile(r"[\s\-/.,:_']*")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_MARKERS = {"q": "Q", "qtr": "Q", "quarter": "Q", "h": "H", "s": "H", "m": "M"}
_MARKERS |= dict.fromkeys(("w", "wk", "week", "cw", "kw"), "W")
_MONTHS_IN = {"Q": 3, "H": 6, "M": 1}

# From the kinds of a text's tokens to their roles. Y has four digits, n one or two, b is a month's
# name, and other capitals are markers. Roles are year, month, day, part of a year, or none.
_LAYOUTS = {
    **{"Ynn": "ymd", "Ybn": "ymd", "nbY": "dmy", "nbn": "dmy", "bnY": "mdy", "bnn": "mdy"},
    **{"Yn": "ym", "nY": "my", "Yb": "ym", "bY": "my", "bn": "my", "YWnn": "y-pd"},
    **{f"Y{marker}n": "y-p" for marker in "QHMW"},
    **{f"{marker}n{year}": "-py" for marker in "QHW" for year in "Yn"},
    **{f"n{marker}{year}": "p-y" for marker in "QH" for year in "Yn"},
}


def read_day(text: str, order: str) -> date | None:
    """The day, or a period's first day, that `text` names. `order` counts only if it must."""
    text = _FILLER.sub(" ", text.lower()).strip()
    if re.search(r":\d\d?:|^\d\d?:", text):  # a time of day
        return None
    if re.fullmatch(r"\d{4}\.\d", text):  # a fraction of a year, a quarter, or a clipped October
        return None
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    if not _SEPARATORS.fullmatch(_TOKEN.sub("", text)):
        return None
    tokens = _TOKEN.findall(text)
    kinds = "".join(map(_kind, tokens))
    open_to_order = order in ORDERS and (kinds == "nnn" or (kinds == "nnY" and order != "ymd"))
    if kinds == "Yn" and order == YEAR_WEEK:
        tokens, kinds = [tokens[0], "w", tokens[1]], "YWn"
    elif kinds in ("nQn", "nHn") and len(tokens[0]) == 2:  # 18Q1, beside 1Q18
        kinds = "Y" + kinds[1:]
    roles = order if open_to_order else _LAYOUTS.get(kinds)
    if roles is None:
        return None
    parts = dict(zip(roles, tokens, strict=True))
    try:
        return _assemble(parts)
    except ValueError:
        return None


def read_day_as(text: str, pattern: str) -> date | None:
    """The day that `text` names under a strftime pattern without a time of day."""
    pattern = pattern.replace("%F", "%Y-%m-%d").replace("%D", "%m/%d/%y").replace("%-", "%")
    if re.search("%[VWU]", pattern) and not re.search("%[uwaA]", pattern):
        text, pattern = f"{text} 1", f"{pattern} %u"  # a week stands for its Monday
    try:
        return datetime.strptime(text, pattern).date()
    except (ValueError, re.error):
        return None


def pattern_for(text: str, order: str) -> str:
    """The strftime pattern that reads three numbers in this order, to suggest to the user."""
    roles = iter(order)
    return re.sub(
        r"\d+", lambda digits: "%" + next(roles, "").replace("y", "yY"[len(digits[0]) == 4]), text
    )


def _assemble(parts: dict[str, str]) -> date:
    year, day = int(parts["y"]), int(parts.get("d", 1))
    if len(parts["y"]) == 1:
        raise ValueError("a year has two digits or four")
    if len(parts["y"]) == 2:
        year += 2000 if year < _CENTURY_PIVOT else 1900
    if "p" not in parts:
        return date(year, _month_number(parts["m"]) or int(parts["m"]), day)
    marker, part = _MARKERS[parts["-"]], int(parts["p"])
    if marker == "W":
        return date.fromisocalendar(year, part, day)
    return date(year, (part - 1) * _MONTHS_IN[marker] + 1, 1)


def _kind(token: str) -> str:
    if token.isascii() and token.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(token), "?")
    return "b" if _month_number(token) else _MARKERS.get(token, "?")


@cache
def _month_number(word: str) -> int | None:
    """The one month whose name starts with these three or more letters."""
    months = [
        number
        for number, names in enumerate(_MONTHS, start=1)
        if len(word) >= 3 and any(name.startswith(word) for name in names.split())
    ]
    return months[0] if len(months) == 1 else None

"""Which columns are parts of a model's forecast, and not models: bounds, quantiles and samples."""

from collections import defaultdict
from collections.abc import Collection

from fastcv.errors import FastcvError
from fastcv.forecasts.contents import Contents
from fastcv.forecasts.patterns import Meaning, Pattern, Role, meaning_of
from fastcv.forecasts.rows import element_names

Parts = dict[str, Meaning]  # by column
CENTRES, SPREADS = (Role.MEAN, Role.MEDIAN), (Role.BOUND, Role.QUANTILE, Role.SAMPLE)
_LEAST_USUAL_LEVEL = 50  # 'xgb_hi_2' is a model, but 'xgb_hi_80' has lost its partner


class Unclear(FastcvError):
    """What the columns leave open. The layout adds the list of them, as they were understood."""


def parts_by_owner(
    contents: Contents, quantiles: tuple[float, ...] | None, variables: Collection[str]
) -> dict[str, Parts]:
    """The owner of parts that name none is "". `variables` are names for what is forecast."""
    chosen, owners = contents.keys.chosen, defaultdict[str, Parts](dict)
    spellings = {name.casefold(): name for name in contents.numeric}
    for name in contents.numeric:
        meaning = meaning_of(name)
        if meaning.role in (*CENTRES, *SPREADS) and name not in chosen:
            owner = meaning.owner
            if owner not in contents.numeric:  # 'Plan P90' is a part of 'plan'
                owner = spellings.get(owner.casefold(), owner)
            owners[owner][name] = meaning
    for owner, parts in list(owners.items()):
        vouched = owner in chosen or owner.casefold() in variables
        is_column = owner == "" or owner in contents.numeric
        spreads = {
            **_bounds(parts, has_owner=is_column or vouched or has_centre(parts)),
            **_quantiles(parts, vouched=vouched, has_owner=is_column),
            **_samples(parts),
        }
        # In a long table there is one forecast, so a median can only be a part of it.
        are_parts = bool(spreads) or vouched or (owner == "" and bool(contents.owners))
        owners[owner] = spreads | {
            name: meaning
            for name, meaning in _with_role(parts, *CENTRES).items()
            if name not in owners and (are_parts or not meaning.pattern.doubtful)
        }
    for name, width in contents.lists.items():
        owner, parts = _listed(name, width, quantiles)
        owners[owner] |= parts
    return {owner: parts for owner, parts in owners.items() if parts}


def _with_role(parts: Parts, *roles: Role) -> Parts:
    return {name: meaning for name, meaning in parts.items() if meaning.role in roles}


def has_centre(parts: Parts) -> bool:
    """Whether they give a point forecast by themselves."""
    median = any(meaning.number == 0.5 for meaning in _with_role(parts, Role.QUANTILE).values())
    return median or bool(_with_role(parts, *CENTRES, Role.SAMPLE))


def _bounds(parts: Parts, *, has_owner: bool) -> Parts:
    bounds, kept = _with_role(parts, Role.BOUND), {}
    ends = {(meaning.number, meaning.upper) for meaning in bounds.values()}
    for name, meaning in bounds.items():
        level, paired = meaning.number, (meaning.number, not meaning.upper) in ends
        if level is not None and level < 1 and (paired or has_owner):
            raise Unclear(
                f"Column {name!r} gives its width as a fraction. Rename it in percent, as in "
                f"'{meaning.owner or 'forecast'}-lo-{100 * level:g}'.",
                kind="fractional_level",
            )
        usual = level is None or level >= _LEAST_USUAL_LEVEL
        if paired and (usual or has_owner):
            kept[name] = meaning
        elif usual and has_owner and (meaning.owner or level):
            raise Unclear(
                f"Column {name!r} is one bound of an interval. Add the other or, if it is a model, "
                "list the models with columns=.",
                kind="lone_bound",
                options=("columns",),
            )
    return kept


def _quantiles(parts: Parts, *, vouched: bool, has_owner: bool) -> Parts:
    found = {n: m for n, m in _with_role(parts, Role.QUANTILE).items() if m.number}
    sure = {name: meaning for name, meaning in found.items() if not meaning.pattern.doubtful}
    numbers = {meaning.number or 0.0 for meaning in found.values()}
    if vouched or len(sure) == len(found):
        return found
    if all(meaning.pattern.scale != 1 for name, meaning in found.items() if name not in sure):
        # 'p10' and 'p90' are quantiles, but 'plan_q1' to 'plan_q4', or a lone 'ar_p12', are not.
        around_a_centre = has_owner or (has_centre(parts) and len(parts) > 1)
        return found if max(numbers) >= 0.1 and around_a_centre else sure
    if len(numbers) > 1 and numbers == {round(1 - number, 10) for number in numbers}:
        owner = next(iter(found.values())).owner
        raise Unclear(
            f"Cannot tell whether {', '.join(found)} are models or quantiles. List the models "
            f"with columns=, where {owner!r} stands for one with these quantiles.",
            kind="unclear_columns",
            options=("columns",),
        )
    return sure


def _samples(parts: Parts) -> Parts:
    """'y_s0' to 'y_s99' are samples, but 'net_s1' and 'net_s2' are models."""
    found = {n: m for n, m in _with_role(parts, Role.SAMPLE).items() if m.number is not None}
    counted = {0, 1} <= {meaning.number for meaning in found.values()}
    return {n: meaning for n, meaning in found.items() if counted or not meaning.pattern.doubtful}


def _listed(name: str, width: int, quantiles: tuple[float, ...] | None) -> tuple[str, Parts]:
    """The owner and the parts of a column of lists: samples, unless they are said to be not."""
    meaning = meaning_of(name)
    owner = meaning.owner if meaning.role in SPREADS else name
    is_sampled = meaning.role == Role.SAMPLE or (meaning.role != Role.QUANTILE and not quantiles)
    if not is_sampled and len(quantiles or ()) != width:
        raise Unclear(
            f"Column {name!r} has {width} quantiles in a row. Give the probability of each with "
            "quantiles=.",
            kind="unclear_columns",
            options=("quantiles",),
        )
    pattern = Pattern(Role.SAMPLE if is_sampled else Role.QUANTILE, name)
    numbers = range(width) if is_sampled else quantiles or ()
    pairs = zip(element_names(name, width), numbers, strict=True)
    return owner, {part: Meaning(pattern, owner, round(number, 10)) for part, number in pairs}

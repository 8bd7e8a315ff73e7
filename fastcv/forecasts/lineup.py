"""The models of a table of forecasts, and the columns that are not any."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from fastcv.forecasts.contents import Contents
from fastcv.forecasts.parts import Parts, Unclear, has_centre, parts_by_owner
from fastcv.forecasts.patterns import Meaning, Role, bound_probability, meaning_of
from fastcv.forecasts.stated import Stated, option
from fastcv.panel.options import Reading

ASIDE = "set aside: "  # starts the role of a column that the warning names
UNUSED_ACTUAL = "actual, not used: actuals come from the data"
_PROPHET_LIMITS = ("cap", "floor")


@dataclass(frozen=True)
class UserModel:
    """Its parts, by the columns that hold them."""

    name: str
    column: str | None  # of the point forecast; None where that is the mean of the samples
    quantiles: dict[float, str] = field(default_factory=dict)  # by rising probability
    samples: tuple[str, ...] = ()
    lacks_level: bool = False  # it has bounds, but of no known width

    @classmethod
    def of(
        cls, name: str, mean: str | None, quantiles: dict[float, str], samples: tuple[str, ...]
    ) -> "UserModel":
        """The median stands in for the point forecast, and among other quantiles the reverse."""
        if mean is not None and quantiles:
            quantiles = {0.5: mean} | quantiles
        point = quantiles.get(0.5) if mean is None else mean
        if point is None and not samples:
            raise Unclear(f"{name} has no point forecast. Add its mean, or its median.")
        return cls(name, point, dict(sorted(quantiles.items())), samples)

    @property
    def columns(self) -> list[str]:
        point = [] if self.column is None else [self.column]
        return list(dict.fromkeys([*point, *self.quantiles.values(), *self.samples]))

    @property
    def levels(self) -> list[float]:
        """The widths, in percent, of the central intervals that its quantiles make."""
        lower = [p for p in self.quantiles if p < 0.5 and round(1 - p, 10) in self.quantiles]
        return [round(100 - 200 * p, 8) for p in reversed(lower)]


@dataclass
class Lineup:
    """Sorts the columns that are not keys. `roles` fills as they are understood."""

    contents: Contents
    stated: Stated
    data: Reading | None
    roles: dict[str, str]

    def sorted_columns(self) -> dict[str, tuple[str | None, Parts]]:
        """By model: the column of its point forecast if it has one, and its parts."""
        variables = {"y", "target", "" if self.data is None else self.data.value.casefold()} - {""}
        owners = parts_by_owner(self.contents, self.stated.quantiles, variables)
        claimed = {name for parts in owners.values() for name in parts}
        self.roles |= {n: meaning.role.value for p in owners.values() for n, meaning in p.items()}
        points = self._points([n for n in self.contents.numeric if n not in claimed], owners)
        self.roles |= dict.fromkeys(points, "model")
        models: dict[str, tuple[str | None, Parts]] = {
            name: (name, owners.pop(name, {})) for name in points
        }
        loose = owners.pop("", {})
        for owner, parts in owners.items():
            if has_centre(parts):
                models[owner] = (None, parts)
            elif owner.casefold() in variables:  # 'y_lower' bounds 'y_pred'
                loose |= parts
            else:
                self.roles |= dict.fromkeys(parts, f"{ASIDE}part of {owner}, which is no model")
        if loose:
            self._give_loose_parts(loose, models)
        self._check_found(models)
        return models

    def _components(self) -> set[str]:
        """Prophet gives each of its components bounds, as it does its forecast."""
        meanings = {name: meaning_of(name) for name in self.contents.numeric}
        if all(meaning.role != Role.COMPONENT for meaning in meanings.values()):
            return set()
        bounded = {m.owner for m in meanings.values() if m.role == Role.BOUND and not m.number}
        found = {name for name in bounded if meaning_of(name).role != Role.FORECAST}
        return found | set(_PROPHET_LIMITS)

    def _points(self, candidates: list[str], owners: dict[str, Parts]) -> list[str]:
        if chosen := self.contents.keys.chosen:
            return [name for name in chosen if name in candidates]
        components = self._components()
        reasons = {name: self._why_not(name, owners, components) for name in candidates}
        self.roles |= {name: reason for name, reason in reasons.items() if reason}
        points = [name for name in candidates if not reasons[name]]
        actuals = [name for name in candidates if reasons[name] == UNUSED_ACTUAL]
        # The one column of numbers in a long table may well be named after what it forecasts.
        is_only = self.contents.owners and not points and not any(map(has_centre, owners.values()))
        return actuals if is_only and len(actuals) == 1 else points

    def _why_not(self, name: str, owners: Collection[str], components: Collection[str]) -> str:
        """The role of a column of numbers that is not a model, or ""."""
        role, data = meaning_of(name).role, self.data
        if role == Role.ACTUAL or (data and name.casefold() == data.value.casefold()):
            return UNUSED_ACTUAL
        if role == Role.COMPONENT or name in components:
            return ASIDE + Role.COMPONENT
        if role == Role.FORECAST or name in owners:
            return ""
        if data and name.casefold() in {column.strip().casefold() for column in data.header}:
            return f"{ASIDE}the data has it too"
        may_be_model = (Role.OTHER, Role.MEAN, Role.MEDIAN, Role.BOUND, Role.QUANTILE, Role.SAMPLE)
        return "" if role in may_be_model else ASIDE + role

    def _give_loose_parts(self, loose: Parts, models: dict[str, tuple[str | None, Parts]]) -> None:
        """Parts that name no model belong to the one that it can only be, or else are their own."""
        usual = [name for name in models if meaning_of(name).role == Role.FORECAST]
        vouched = self.contents.keys.chosen or self.contents.owners or not has_centre(loose)
        if owners := usual or (list(models) if vouched else []):
            if len(owners) == 1:
                models[owners[0]][1].update(loose)
                return
        elif not models:
            sampled = any(meaning.role == Role.SAMPLE for meaning in loose.values())
            models["sample" if sampled else "forecast"] = (None, loose)
            return
        if not self.contents.keys.chosen:
            raise Unclear(
                f"Cannot tell whose {next(iter(loose))!r} is. Choose that one model with "
                f"columns=, or put its name first, as in '{next(iter(models))}-lo-80'.",
                kind="unclear_columns",
                options=("columns",),
            )
        self.roles |= dict.fromkeys(loose, f"{ASIDE}it does not name its model")

    def _check_found(self, models: Collection[str]) -> None:
        argument = "value" if self.contents.owners and not self.stated.columns else "columns"
        for name in self.contents.keys.chosen:
            if name not in models and name not in self.contents.lists:
                raise Unclear(
                    f"The forecasts have no column or model {name!r}. Correct {argument}=.",
                    kind="missing_column",
                    options=(option(argument),),
                )
        if not models:
            raise Unclear(
                f"Cannot tell which column holds the forecasts. Name it with {argument}=.",
                kind="unclear_columns",
                options=(option(argument),),
            )

    def model(self, name: str, point: str | None, parts: Parts) -> UserModel:
        quantiles: dict[float, str] = {}
        samples, lacks_level = [], False
        for column, meaning in parts.items():
            probability, self.roles[column] = self._place(meaning, name)
            if meaning.role == Role.SAMPLE:
                samples.append(column)
            elif meaning.role == Role.MEAN and point is None:
                point = column
            elif meaning.role == Role.BOUND and probability is None:
                lacks_level = True
            elif probability is None or quantiles.setdefault(probability, column) != column:
                self.roles[column] = f"{ASIDE}another column gives this part of {name}"
        if point is not None:
            self.roles[point] = f"point forecast of {name}"
        model = UserModel.of(name, point, quantiles, tuple(samples))
        return replace(model, lacks_level=lacks_level)

    def _place(self, meaning: Meaning, model: str) -> tuple[float | None, str]:
        """Which quantile a part is, if any, and its role."""
        if meaning.role == Role.QUANTILE:
            return meaning.number, f"quantile {meaning.number:g} of {model}"
        if meaning.role != Role.BOUND:
            return 0.5 if meaning.role == Role.MEDIAN else None, f"{meaning.role} of {model}"
        if (level := meaning.number or self.stated.level) is None:
            return None, f"{ASIDE}a bound of {model}, until level= gives its width"
        role = f"{'upper' if meaning.upper else 'lower'} {level:g}% bound of {model}"
        return bound_probability(level, upper=meaning.upper), role

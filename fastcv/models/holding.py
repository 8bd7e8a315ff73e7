"""The base of the models that hold models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastcv.errors import FastcvError
from fastcv.models.base import Model


@dataclass(frozen=True)
class Holder(Model):
    """Unless a subclass says otherwise, it can do what all of its models can, at their cost."""

    @property
    def held(self) -> Sequence[Model]:
        raise NotImplementedError

    @property
    def has_intervals(self) -> bool:
        return all(model.has_intervals for model in self.held)

    @property
    def has_variance(self) -> bool:
        return all(model.has_variance for model in self.held)

    @property
    def has_likelihood(self) -> bool:
        return False

    @property
    def gapless(self) -> bool:
        return all(model.gapless for model in self.held)

    @property
    def season(self) -> int:
        return max(super().season, *(model.season for model in self.held))

    @property
    def shortest_window(self) -> int:
        return max(model.shortest_window for model in self.held)

    @property
    def shortest_tile(self) -> int:
        return max(model.shortest_tile for model in self.held)

    @property
    def cost(self) -> float:
        return 1 + sum(model.cost for model in self.held)

    def as_call(self, *held: str) -> str:
        return super().as_call(*held or [model.as_call() for model in self.held])

    def specs_around(self, inner: Sequence[str | None] | str) -> Sequence[str | None] | str:
        """Its `specs`, from those of the one model that it holds."""
        if isinstance(inner, str):
            return self.as_call(inner)
        return [spec and self.as_call(spec) for spec in inner]


def held_model(holder: Model, model: Any) -> Model:
    """An argument that must be a model, or its spelling."""
    from fastcv.models.spelling import parse_model  # which imports every model

    if isinstance(model, str):
        return parse_model(model)
    if not isinstance(model, Model):
        raise FastcvError(f"{type(holder).__name__} takes models like Naive(), not {model!r}.")
    return model

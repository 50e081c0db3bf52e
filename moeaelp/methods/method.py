"""What every method is: frozen settings with `fit(eyes, target, rng)`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from moeaelp.arrays import Eyes
from moeaelp.methods.model import Model
from moeaelp.settings.fitting import MethodSettings
from moeaelp.targets import Target

if TYPE_CHECKING:
    from moeaelp.methods.design import Design
    from moeaelp.methods.priors.source import SourceEquation
    from moeaelp.search.front import Front

# A table as lists, which travel between processes and into JSON without pandas.
Columns: TypeAlias = dict[str, list[Any]]


@dataclass(frozen=True)
class Fit:
    """What one family of methods learned from some eyes."""

    models: dict[str, Model]
    notices: list[str] = field(default_factory=list)
    tables: dict[str, Columns] = field(default_factory=dict)
    search: "tuple[Design, Front] | None" = None


@dataclass(frozen=True)
class Method(ABC):
    """A family: the methods in `names` that share one piece of work."""

    family: str
    names: tuple[str, ...]
    predictors: tuple[str, ...]
    settings: MethodSettings
    threads: int = 1
    source: "SourceEquation | None" = None  # another cohort's equation, to start from
    uses_kernels: ClassVar[bool] = False

    @abstractmethod
    def fit(self, eyes: Eyes, target: Target, rng: np.random.Generator) -> Fit:
        """Models by name. Only `eyes` and `rng` may decide them."""

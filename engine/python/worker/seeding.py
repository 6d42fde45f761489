"""The global random generators of Python, NumPy and PyTorch."""

import importlib
import importlib.machinery
import sys
from collections.abc import Callable
from typing import Any


class Generators:
    """Seeds the global random generators. One that is not imported costs nothing, and is seeded once it is."""

    def __init__(self) -> None:
        self.seeders: dict[str, Callable[[int], object]] = {}
        self.places = {"random": 0, "numpy.random": 1, "torch": 2}
        self.seeds: tuple[int, ...] = (0, 0, 0)
        for name in self.places.keys() & sys.modules.keys():
            self.adopt(name, sys.modules[name])
        sys.meta_path.insert(0, self)

    def adopt(self, name: str, module: Any) -> None:
        self.seeders[name] = module.default_generator.manual_seed if name == "torch" else module.seed
        self.seeders[name](self.seeds[self.places[name]])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in self.places else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_adopt(module: Any) -> None:
            execute(module)
            self.adopt(name, module)

        spec.loader.exec_module = execute_and_adopt
        return spec

    def seed(self, seeds: tuple[int, ...]) -> None:
        self.seeds = seeds
        for name, seeder in self.seeders.items():
            seeder(seeds[self.places[name]])

    def were_used(self) -> bool:
        def draws() -> list[float]:
            return [float(sys.modules[n].rand(()) if n == "torch" else sys.modules[n].random()) for n in self.seeders]

        after_the_call = draws()
        self.seed(self.seeds)
        return after_the_call != draws()

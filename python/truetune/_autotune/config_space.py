"""Makes a space of a list of Triton's configurations, so that the search's model can learn from their parts."""

import math
from typing import Any

from truetune._result import parameters_of
from truetune._space import Plain, Space, label_of

_UNSET = "unset"
# A constraint that names each configuration is solved by trying the combinations.
_MOST_COMBINATIONS = 1_000_000


def config_name(config: Any) -> str:
    """It is the same in every process."""
    settings = [f"{name}={label_of(value)}" for name, value in config.all_kwargs().items()]
    return " ".join(settings + ([] if config.pre_hook is None else [f"pre_hook={label_of(config.pre_hook)}"]))


def _settings_of(config: Any) -> dict[str, Any]:
    return {name: label_of(value) for name, value in {**config.all_kwargs(), "pre_hook": config.pre_hook}.items()}


def _one_of(rows: list[dict[str, Plain]], names: list[str]) -> str:
    """An expression that holds for these rows alone."""
    groups: dict[str, list[dict[str, Plain]]] = {}
    for row in rows:
        groups.setdefault(repr(row[names[0]]), []).append(row)
    tests = [f"{names[0]} == {value}" for value in groups]
    if len(names) > 1:
        tests = [
            f"{test} and ({_one_of(group, names[1:])})" for test, group in zip(tests, groups.values(), strict=True)
        ]
    return " or ".join(tests)


class ConfigSpace:
    def __init__(self, configs: list[Any]) -> None:
        self.configs = list({(config_name(config), id(config.pre_hook)): config for config in configs}.values())
        settings = [_settings_of(config) for config in self.configs]
        names = list(dict.fromkeys(name for one in settings for name in one))
        rows = [{name: one.get(name, _UNSET) for name in names} for one in settings]
        varying = [name for name in names if len({repr(row[name]) for row in rows}) > 1]
        self.parameters = [{name: row[name] for name in varying} for row in rows]
        combinations = math.prod(len({repr(row[name]) for row in rows}) for name in varying)
        is_distinct = len({tuple(one.values()) for one in self.parameters}) == len(rows)
        if combinations > _MOST_COMBINATIONS or not is_distinct:
            varying = ["config"]
            self.parameters = [{"config": f"{index}: {config_name(one)}"} for index, one in enumerate(self.configs)]
            combinations = len(rows)

        self.space = Space({name: [one[name] for one in self.parameters] for name in varying})
        self.labels = [self.space.plain(one) for one in self.parameters]
        self.constraints = [] if combinations == len(rows) else [_one_of(self.labels, list(self.space.labels))]

    def config_of(self, trial: dict[str, Any]) -> Any:
        return self.configs[self.labels.index(parameters_of(trial))]

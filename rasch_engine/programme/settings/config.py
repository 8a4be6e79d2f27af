"""Read config.yaml, and layer defaults, an exam's settings and its years' settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, Field, ValidationError

from rasch_engine.errors import InputError, did_you_mean
from rasch_engine.programme.settings.drift import DriftSettings
from rasch_engine.programme.settings.estimation import EstimationSettings
from rasch_engine.programme.settings.reading import ReadingSettings
from rasch_engine.programme.settings.scoring import ScoringSettings
from rasch_engine.programme.years import YEAR_FORMS, first_day, is_year

Tree = dict[str, Any]


class Settings(ScoringSettings, EstimationSettings, ReadingSettings):
    """The settings in force for one year of one exam."""

    drift: DriftSettings = Field(default_factory=DriftSettings)
    new_scale: bool = False


@dataclass(frozen=True)
class Config:
    """Each exam's settings, as (the day from which they hold, settings), in order."""

    exams: dict[str, list[tuple[str, Settings]]]

    def settings(self, exam: str, year: str, previous: str | None) -> Settings:
        """The settings for `year`, given the exam's year before it."""
        begun = [entry for entry in self.exams[exam] if entry[0] <= first_day(year)]
        # A reset happens once, in the first year from its entry on; other settings persist.
        reset = any(
            s.new_scale and (previous is None or since > first_day(previous)) for since, s in begun
        )
        return begun[-1][1].model_copy(update={"new_scale": reset})


class _TextLoader(yaml.BaseLoader):
    """Keeps scalars as text (YAML would make 8 of `010`, false of `NO`); refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null")
        return None if is_null else super().construct_scalar(node)


def read_yaml(path: Path) -> Tree:
    """A YAML mapping, with every scalar as text or None."""
    try:
        return _mapping(yaml.load(path.read_bytes(), _TextLoader), path.name)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path.name}, line {line}: {error.problem}. Mend that line.") from None
    except yaml.YAMLError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None


def load_config(path: Path, exams: list[str]) -> Config:
    """Validate every setting in the file, for the `exams` that have a folder."""
    tree = read_yaml(path)
    problems = [
        f"config.yaml: unknown key {key!r}.{did_you_mean(key, ['defaults', 'exams'])} "
        "Settings go under 'defaults', or under an exam's name in 'exams'."
        for key in tree
        if key not in ("defaults", "exams")
    ]
    defaults = _mapping(tree.get("defaults"), "config.yaml, defaults")
    declared = _mapping(tree.get("exams"), "config.yaml, exams")
    unlisted = [exam for exam in exams if exam not in declared]
    for name in declared:
        # A misspelt name would leave its exam running on defaults, with no cut.
        if name not in exams and unlisted:
            problems.append(
                f"config.yaml: the exam {name!r} has no folder under data/, while "
                f"data/{unlisted[0]} has no settings.{did_you_mean(name, unlisted)} "
                "Give each folder an entry of the same name under 'exams'."
            )
    timelines = {}
    try:
        parse_settings({k: v for k, v in defaults.items() if k != "years"}, "defaults")
        for exam in [*declared, *unlisted]:
            try:
                own = _mapping(declared.get(exam), f"config.yaml, exams.{exam}")
                timelines[exam] = _timeline(_merge(defaults, own), f"exams.{exam}")
            except InputError as error:
                problems.extend(error.problems)
    except InputError as error:
        problems.extend(error.problems)
    if problems:
        raise InputError(*problems)
    return Config(timelines)


def parse_settings(tree: Tree, where: str = "settings") -> Settings:
    """Validate one layer of settings."""
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        raise InputError(*explain(error, Settings, f"config.yaml, {where}")) from None


def explain(error: ValidationError, model: type[BaseModel], where: str) -> list[str]:
    """One sentence for each of pydantic's findings, naming the key."""
    problems = []
    for finding in error.errors():
        *parents, key = [str(part) for part in finding["loc"]] or [""]
        place = ".".join([where, *parents])
        if finding["type"] == "extra_forbidden":
            known = _keys(model, parents)
            hint = did_you_mean(key, known) or f" Known here: {', '.join(sorted(known))}."
            problems.append(f"{place}: unknown setting {key!r}.{hint}")
        elif finding["type"] == "missing":
            problems.append(f"{place}: the setting {key!r} is missing. Add it.")
        else:
            reason = finding["msg"].removeprefix("Value error, ").replace("Input should", "it must")
            reason = reason.partition(", unable to ")[0]  # the rest only says it again
            if finding["type"] in ("model_type", "dict_type"):
                reason = "it must be a mapping, such as {name: value}"
            given = f" is {finding['input']!r}, but" if isinstance(finding["input"], str) else ":"
            problems.append(f"{place}.{key}".rstrip(".") + f"{given} {reason}.")
    return problems


def _keys(model: type[BaseModel], path: list[str]) -> list[str]:
    for name in path:
        kind = model.model_fields[name].annotation if name in model.model_fields else None
        inner = [k for k in (kind, *get_args(kind)) if isinstance(k, type)]
        model = next((k for k in inner if issubclass(k, BaseModel)), model)
    return [*model.model_fields, *(["years"] if model is Settings else [])]


def _timeline(tree: Tree, where: str) -> list[tuple[str, Settings]]:
    years = _mapping(tree.pop("years", None), f"config.yaml, {where}.years")
    timeline = [("", parse_settings(tree, where))]
    if timeline[0][1].new_scale:
        raise InputError(
            f"config.yaml, {where}: new_scale belongs to one year. "
            "Move it under 'years', as in years: {2031: {new_scale: true, cut: 0.4}}."
        )
    for year in sorted(years):
        place = f"{where}.years.{year}"
        if not is_year(year):
            raise InputError(f"config.yaml, {place}: not a year. Write it as {YEAR_FORMS}.")
        changes = _mapping(years[year], f"config.yaml, {place}")
        tree = _merge(tree | {"new_scale": False}, changes)
        settings = parse_settings(tree, place)
        if settings.new_scale and "cut" not in changes and settings.cut is not None:
            raise InputError(
                f"config.yaml, {place}: a new scale has a new origin, so the old cut does not "
                "hold on it. Give this year its own 'cut'."
            )
        timeline.append((first_day(year), settings))
    return timeline


def _merge(under: Tree, over: Tree) -> Tree:
    """Sections such as `drift` merge key by key. Any other value replaces the earlier one whole."""
    merged = under | over
    for key in under.keys() & over.keys():
        is_section = key == "years" or _keys(Settings, [key]) != _keys(Settings, [])
        if is_section and isinstance(under[key], dict) and isinstance(over[key], dict):
            merged[key] = under[key] | over[key]
    return merged


def _mapping(value: Any, where: str) -> Tree:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected lines of the form 'name: value', but found {value!r}.")
    return dict(value)

"""Frozen dataclasses to JSON and back. Reading checks every type, since the files may be anyone's."""

import dataclasses
import math
import types
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from skill_evals.domain.text import normalize

T = TypeVar("T")
_Reader = Callable[[Any], Any]
_LARGEST_NUMBER = 2**53
_PLAIN = frozenset({str, int, float, bool, type(None)})


class ShapeError(ValueError):
    """A JSON value of the wrong type. `path` leads from the root to that value."""

    def __init__(self, message: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.path = path


def encode(value: Any, leaving_out: str = "") -> Any:
    """Plain JSON values. Fields at their default are left out, which keeps files and diffs small."""
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if kind is tuple or kind is list:
        return [encode(item) for item in value]
    if not dataclasses.is_dataclass(kind):
        return {key: encode(value[key]) for key in sorted(value)}
    encoded = {}
    for name, default in _omitted_values(kind).items():
        item = getattr(value, name)
        if name != leaving_out and item != default:
            encoded[name] = encode(item)
    return encoded


def decode(kind: type[T], data: object) -> T:
    """A value of type `kind` from plain JSON values. Text is normalized, and unknown keys are ignored."""
    return cast(T, _reader(cast(Any, kind))(data))


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """An `object_pairs_hook` for `json.loads` that raises ValueError for a repeated key."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise ValueError("a key is repeated")
    return entries


@cache
def _defaults(kind: type) -> dict[str, object]:
    """Each field's default, which is `dataclasses.MISSING` for a required one."""
    defaults = {}
    for field in dataclasses.fields(kind):
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
        else:
            defaults[field.name] = field.default
    return defaults


@cache
def _omitted_values(kind: type) -> dict[str, object]:
    """The value at which each field is left out: its default, unless its metadata says `always_stored`."""
    stored = [field.name for field in dataclasses.fields(kind) if field.metadata.get("always_stored")]
    return _defaults(kind) | dict.fromkeys(stored, dataclasses.MISSING)


@cache
def _reader(kind: Any) -> _Reader:
    if kind in _SCALARS:
        return _SCALARS[kind]
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return partial(_read_choice, arguments)
    if origin in (types.UnionType, Union):
        present, _ = arguments
        return partial(_read_optional, _reader(present))
    if origin is tuple:
        return partial(_read_list, _reader(arguments[0]))
    if origin is Mapping:
        return partial(_read_map, _reader(arguments[1]))
    return _dataclass_reader(kind)


def _read_optional(read: _Reader, data: Any) -> Any:
    return None if data is None else read(data)


def _dataclass_reader(kind: type) -> _Reader:
    hints = get_type_hints(kind)
    readers = {name: _reader(hints[name]) for name in _defaults(kind)}
    required = [name for name, default in _defaults(kind).items() if default is dataclasses.MISSING]

    def read(data: Any) -> Any:
        _expect(data, dict, "a map")
        for name in required:
            if name not in data:
                raise ShapeError(f"`{name}` is missing")
        values = {name: _read_at(name, readers[name], item) for name, item in data.items() if name in readers}
        return kind(**values)

    return read


def _read_list(read_item: _Reader, data: Any) -> tuple[Any, ...]:
    _expect(data, list, "a list")
    return tuple(_read_at(index, read_item, item) for index, item in enumerate(data))


def _read_map(read_item: _Reader, data: Any) -> dict[str, Any]:
    _expect(data, dict, "a map")
    return {normalize(key): _read_at(key, read_item, item) for key, item in data.items()}


def _read_choice(choices: tuple[object, ...], data: object) -> object:
    if data not in choices:
        raise ShapeError("expected one of " + ", ".join(map(str, choices)))
    return data


def _read_at(step: str | int, read: _Reader, data: object) -> Any:
    try:
        return read(data)
    except ShapeError as error:
        error.path = (step, *error.path)
        raise


def _expect(data: Any, expected: type, noun: str) -> Any:
    if type(data) is not expected:
        raise ShapeError(f"expected {noun}")
    return data


def _number(data: Any, kinds: tuple[type, ...], noun: str) -> Any:
    if type(data) not in kinds or abs(data) > _LARGEST_NUMBER or math.isnan(data):
        raise ShapeError(f"expected {noun}")
    return data


_SCALARS: dict[object, _Reader] = {
    str: lambda data: normalize(_expect(data, str, "text")),
    bool: lambda data: _expect(data, bool, "true or false"),
    int: lambda data: _number(data, (int,), "a whole number"),
    float: lambda data: float(_number(data, (int, float), "a number")),
}

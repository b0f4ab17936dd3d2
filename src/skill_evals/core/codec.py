"""Frozen dataclasses to JSON and back. Reading checks every type, since the files may be anyone's."""

import dataclasses
import math
import types
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from skill_evals.core.text import normalize

T = TypeVar("T")
_Reader = Callable[[Any], Any]
_LARGEST_NUMBER = 2**53
_PLAIN = frozenset({str, int, float, bool, type(None)})


class ShapeError(ValueError):
    """`path` leads from the root to the value that is wrong."""

    def __init__(self, message: str, path: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.path = path


@cache
def _defaults(kind: type) -> dict[str, object]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(kind)
    }


def encode(value: Any, leaving_out: str = "") -> Any:
    """Plain JSON values. Fields at their default are left out, which keeps files and diffs small."""
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if kind is tuple or kind is list:
        return [encode(item) for item in value]
    if not hasattr(kind, "__dataclass_fields__"):
        return {key: encode(value[key]) for key in sorted(value)}
    return {
        name: item if type(item) in _PLAIN else encode(item)
        for name, default in _defaults(kind).items()
        if name != leaving_out and (item := getattr(value, name)) != default
    }


def decode(kind: type[T], data: object) -> T:
    return cast(T, _reader(cast(Any, kind))(data))


def _expect(data: Any, expected: type, noun: str) -> Any:
    if type(data) is not expected:
        raise ShapeError(f"expected {noun}")
    return data


def _at(step: str | int, read: _Reader, data: object) -> Any:
    try:
        return read(data)
    except ShapeError as error:
        error.path = (step, *error.path)
        raise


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


@cache
def _reader(kind: Any) -> _Reader:
    if kind in _SCALARS:
        return _SCALARS[kind]
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return lambda data: _choice(data, arguments)
    if origin in (types.UnionType, Union):
        present = _reader(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is tuple:
        item = _reader(arguments[0])
        return lambda data: tuple(_at(i, item, each) for i, each in enumerate(_expect(data, list, "a list")))
    if origin is Mapping:
        item = _reader(arguments[1])
        return lambda data: {normalize(key): _at(key, item, each) for key, each in _expect(data, dict, "a map").items()}
    return _dataclass_reader(kind)


def _choice(data: object, choices: tuple[object, ...]) -> object:
    if data not in choices:
        raise ShapeError("expected one of " + ", ".join(map(str, choices)))
    return data


def _dataclass_reader(kind: type) -> _Reader:
    readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
    required = [name for name, default in _defaults(kind).items() if default is dataclasses.MISSING]

    def read(data: Any) -> Any:
        _expect(data, dict, "a map")
        for name in required:
            if name not in data:
                raise ShapeError(f"`{name}` is missing")
        return kind(**{name: _at(name, readers[name], item) for name, item in data.items() if name in readers})

    return read

"""The part of Argo's expression language (`{{=...}}`) that people compute sizes with.

Whatever is not understood here, or might come out differently in Go, has no value. It is then left for Argo
to fill, which is always right and only tells pipefit less.
"""

import json
import operator
import re
from collections.abc import Callable
from typing import Any

Variables = Callable[[str], str | None]
# Parsing yields a function, so that the branch of a condition that is not taken needs no value.
_Lazy = Callable[[], Any]

_MAX_LENGTH = 4000
_TOKEN = re.compile(r"""\s*(\d+\.\d+|\d+|\w+|'[^'\\]*'|"(?:[^"\\]|\\.)*"|\*\*|[=!<>]=|&&|\|\||\S)""")
_WORDS = {"true": True, "false": False}
_NUMBER = (int, float)


class _NoValueError(Exception):
    pass


class _Name(str):
    """A dotted name that may still get longer."""


def evaluate(expression: str, variables: Variables) -> str | None:
    """The text that Argo would put in its place."""
    if len(expression) > _MAX_LENGTH:
        return None
    try:
        return _text(_Parser(expression, variables).whole()())
    except (_NoValueError, ArithmeticError, LookupError, TypeError, ValueError, RecursionError):
        return None


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(_typed(value, bool, *_NUMBER), allow_nan=False)


def _typed(value: Any, *types: type) -> Any:
    if type(value) not in types or (type(value) in _NUMBER and abs(value) >= 2**53):
        raise _NoValueError
    return value


def _number(value: Any) -> Any:
    return _typed(value, *_NUMBER)


def _integer(value: Any) -> int:
    # Sprig reads "010" as 8, and `int` as 10.
    if isinstance(value, str) and not re.fullmatch(r"-?(0|[1-9][0-9]{0,15})", value):
        raise _NoValueError
    return int(_typed(value, str, *_NUMBER))


def _json_path(text: str, path: str) -> Any:
    if not re.fullmatch(r"\$(\.[\w-]+)+", path):
        raise _NoValueError
    value = json.loads(text)
    for key in path.split(".")[1:]:
        value = value[key]
    return value


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, str) and len(left) + len(right) <= _MAX_LENGTH:
        return left + right
    return _number(left) + _number(right)


def _on(apply: Callable[[Any, Any], Any], *types: type) -> Callable[[Any, Any], Any]:
    return lambda left, right: apply(_typed(left, *types), _typed(right, *types))


def _compare(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: _on(apply, *(_NUMBER if type(a) in _NUMBER else (type(a),)))(a, b)


def _float(value: Any) -> float:
    return float(_typed(value, str, *_NUMBER))


def _string(value: Any) -> str:
    return _text(_typed(value, str, int, bool))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "int": _integer,
    "asInt": _integer,
    "sprig.int": _integer,
    "sprig.int64": _integer,
    "sprig.atoi": _integer,
    "float": _float,
    "asFloat": _float,
    "sprig.float64": _float,
    "string": _string,
    "sprig.toString": _string,
    "fromJSON": json.loads,
    "jsonpath": _json_path,
    "min": lambda *values: min(map(_number, values)),
    "max": lambda *values: max(map(_number, values)),
    "sprig.min": lambda *values: min(map(_integer, values)),
    "sprig.max": lambda *values: max(map(_integer, values)),
    "sprig.add": lambda *values: sum(map(_integer, values)),
    "sprig.sub": lambda left, right: _integer(left) - _integer(right),
    "sprig.mul": lambda left, right: _integer(left) * _integer(right),
}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
# Each with how tightly it binds.
_OPERATORS: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    **dict.fromkeys(("||", "or"), (10, _on(operator.or_, bool))),
    **dict.fromkeys(("&&", "and"), (15, _on(operator.and_, bool))),
    **{sign: (20, _compare(getattr(operator, name))) for sign, name in _COMPARISONS.items()},
    "contains": (20, _on(operator.contains, str)),
    "startsWith": (20, _on(str.startswith, str)),
    "endsWith": (20, _on(str.endswith, str)),
    "+": (30, _add),
    "-": (30, _on(operator.sub, *_NUMBER)),
    "*": (60, _on(operator.mul, *_NUMBER)),
    "/": (60, _on(operator.truediv, *_NUMBER)),
    **dict.fromkeys(("**", "^"), (100, _on(lambda base, power: float(base) ** power, *_NUMBER))),
}


class _Parser:
    def __init__(self, expression: str, variables: Variables) -> None:
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(expression.strip()))]
        self._variables = variables

    def whole(self) -> _Lazy:
        result = self._condition()
        self._expect("")
        return result

    def _accept(self, token: str) -> bool:
        if found := self._tokens[-1] == token:
            self._tokens.pop()
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise _NoValueError

    def _condition(self) -> _Lazy:
        test = self._operation(0)
        if not self._accept("?"):
            return test
        chosen = self._condition()
        self._expect(":")
        otherwise = self._condition()
        return lambda: chosen() if _typed(test(), bool) else otherwise()

    def _operation(self, floor: int) -> _Lazy:
        left = self._operand()
        while (found := _OPERATORS.get(self._tokens[-1])) and found[0] > floor:
            leans_right = self._tokens.pop() in ("**", "^")
            left = _applied(found[1], left, self._operation(found[0] - leans_right))
        return left

    def _operand(self) -> _Lazy:
        if self._accept("!") or self._accept("not"):
            return _applied(lambda value: not _typed(value, bool), self._operation(50))
        if self._accept("-"):
            return _applied(lambda value: -_number(value), self._operation(90))
        found = self._atom(self._tokens.pop())
        while self._tokens[-1] in (".", "[", "("):
            found = self._suffixed(found, self._tokens.pop())
        return _applied(self._value, found)

    def _atom(self, token: str) -> _Lazy:
        if token == "(":
            inner = self._condition()
            self._expect(")")
            return inner
        if token == "[":
            return _applied(lambda *items: list(items), *self._items("]"))
        if token.isidentifier():
            return lambda: _WORDS.get(token, _Name(token))
        literal = token[1:-1] if token[:1] == "'" and len(token) > 1 else json.loads(token)
        return lambda: literal

    def _suffixed(self, found: _Lazy, opening: str) -> _Lazy:
        if opening == "(":
            return _applied(lambda name, *values: _FUNCTIONS[name](*values), found, *self._items(")"))
        if opening == ".":
            field = self._tokens.pop()
            return _applied(_member, found, lambda: field)
        (index,) = self._items("]")
        return _applied(_member, found, index)

    def _items(self, closing: str) -> list[_Lazy]:
        items: list[_Lazy] = []
        while not self._accept(closing):
            if items:
                self._expect(",")
            items.append(self._condition())
        return items

    def _value(self, found: Any) -> Any:
        return _typed(self._variables(str(found)), str) if isinstance(found, _Name) else found


def _member(holder: Any, key: Any) -> Any:
    if isinstance(holder, _Name):
        return _Name(f"{holder}.{_typed(key, str)}")
    return _typed(holder, list, dict)[_typed(key, int, str)]


def _applied(function: Callable[..., Any], *operands: _Lazy) -> _Lazy:
    return lambda: function(*(operand() for operand in operands))

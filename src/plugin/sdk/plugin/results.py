"""`Ok` and `Err`: success and failure as values. Both are truthy; test with `isinstance`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, Self, TypeAlias, TypeVar

from plugin.sdk.plugin.errors import ResultError, SdkError, TransportError

T = TypeVar("T")
E = TypeVar("E")
U = TypeVar("U")
T_co = TypeVar("T_co", covariant=True)
E_co = TypeVar("E_co", covariant=True)


@dataclass(frozen=True)
class Ok(Generic[T_co]):
    value: T_co

    def is_ok(self) -> bool:
        return True

    def is_err(self) -> bool:
        return False

    def value_or_none(self) -> T_co:
        return self.value

    def err(self) -> None:
        return None

    def map(self, function: Callable[[T_co], U]) -> "Ok[U]":
        return Ok(function(self.value))

    def map_err(self, function: Callable[[Any], object]) -> Self:
        return self

    def bind(self, function: Callable[[T_co], U]) -> U:
        return function(self.value)

    def unwrap(self) -> T_co:
        return self.value

    def unwrap_or(self, default: object) -> T_co:
        return self.value

    def raise_for_err(self) -> None:
        return None


@dataclass(frozen=True)
class Err(Generic[E_co]):
    error: E_co

    def is_ok(self) -> bool:
        return False

    def is_err(self) -> bool:
        return True

    def value_or_none(self) -> None:
        return None

    def err(self) -> E_co:
        return self.error

    def map(self, function: Callable[[Any], object]) -> Self:
        return self

    def map_err(self, function: Callable[[E_co], U]) -> "Err[U]":
        return Err(function(self.error))

    def bind(self, function: Callable[[Any], object]) -> Self:
        return self

    def unwrap(self) -> NoReturn:
        raise self.error if isinstance(self.error, BaseException) else ResultError(self.error)

    def unwrap_or(self, default: U) -> U:
        return default

    def raise_for_err(self) -> NoReturn:
        self.unwrap()


Result: TypeAlias = Ok[T] | Err[E]


def unwrap(result: Result[T, Any]) -> T:
    """The value of an `Ok`. An `Err` raises its error."""
    return result.unwrap()


def unwrap_or(result: Result[T, Any], default: U) -> T | U:
    return result.unwrap_or(default)


def is_ok(result: Result[Any, Any]) -> bool:
    return result.is_ok()


def is_err(result: Result[Any, Any]) -> bool:
    return result.is_err()


def map_result(result: Result[T, E], function: Callable[[T], U]) -> Result[U, E]:
    return result.map(function)


def map_err_result(result: Result[T, E], function: Callable[[E], U]) -> Result[T, U]:
    return result.map_err(function)


def bind_result(result: Result[T, E], function: Callable[[T], Result[U, E]]) -> Result[U, E]:
    return result.bind(function)


def raise_for_err(result: Result[Any, Any]) -> None:
    result.raise_for_err()


def match_result(result: Result[T, E], on_ok: Callable[[T], U], on_err: Callable[[E], U]) -> U:
    return on_ok(result.value) if isinstance(result, Ok) else on_err(result.error)


def capture(function: Callable[[], T]) -> Result[T, SdkError]:
    """Call `function`, and give back what it raises as an `Err`."""
    try:
        return Ok(function())
    except SdkError as error:
        return Err(error)
    except Exception as error:  # noqa: BLE001 - the function is the plugin's
        wrapped = TransportError(str(error))
        wrapped.__cause__ = error
        return Err(wrapped)

"""What a tool's arguments mean to the ledger: which is its resource, its amount and its business key."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from ._arguments import LARGEST_NUMBER, to_json
from ._errors import ConfigurationError, InvalidCall
from ._resources import Call

#: The name of an argument, or a function of all arguments.
Selector = str | Callable[[Mapping[str, Any]], object]

#: The attribute in which a decorated function keeps its description. `functools.wraps` passes it on.
ATTRIBUTE = "__govledger__"


@dataclass(frozen=True)
class DescribedCall:
    call: Call
    #: The JSON of its business key.
    key: Any = None

    def is_same(self, other: "DescribedCall") -> bool:
        """By their JSON, since `True == 1` in Python."""
        return len({json.dumps([vars(it.call), it.key], sort_keys=True) for it in (self, other)}) == 1


@dataclass(frozen=True, eq=False)
class Description:
    name: str | None = None
    resource: Selector | None = None
    amount: Selector | None = None
    ignore: Collection[str] = ()
    key: Selector | None = None

    def describe(
        self, session: str, tool: str, arguments: Mapping[str, Any], unsent: AbstractSet[str] = frozenset()
    ) -> DescribedCall:
        sent = {name: it for name, it in arguments.items() if name not in self.ignore and name not in unsent}
        call = Call(
            session=session,
            tool=self.name or tool,
            arguments=to_json(sent),
            amount=_amount(_select(self.amount, arguments)),
            **_resources(_select(self.resource, arguments)),
        )
        return DescribedCall(call, None if self.key is None else _key(_select(self.key, arguments)))

    def check(self, tool: str, parameters: Collection[str]) -> None:
        for name in (self.resource, self.amount, self.key, *self.ignore):
            if isinstance(name, str) and name not in parameters:
                raise ConfigurationError(f"`{tool}` has no argument `{name}`, only: {', '.join(parameters)}")


@dataclass(frozen=True)
class Descriptions:
    """An adapter's `resources`, `amounts` and `keys`, by the name of the tool."""

    resources: Mapping[str, Selector]
    amounts: Mapping[str, Selector]
    keys: Mapping[str, Selector]

    def of(self, tool: str, function: object) -> Description:
        """What these say comes before what a decorator on the tool's function says."""
        own: Description = getattr(function, ATTRIBUTE, Description())
        resource, amount = self.resources.get(tool, own.resource), self.amounts.get(tool, own.amount)
        return replace(own, resource=resource, amount=amount, key=self.keys.get(tool, own.key))

    def check(self, parameters: Mapping[str, Collection[str]]) -> None:
        for tool in (*self.resources, *self.amounts, *self.keys):
            if tool not in parameters:
                raise ConfigurationError(f"there is no tool `{tool}`, only: {', '.join(parameters)}")
            self.of(tool, None).check(tool, parameters[tool])


def _select(selector: Selector | None, arguments: Mapping[str, Any]) -> object:
    if not callable(selector):
        return None if selector is None else arguments.get(selector)
    try:
        return selector(arguments)
    except Exception as error:
        message = f"its resource, amount or key cannot be read from its arguments: {error!r}"
        raise InvalidCall(message) from error


def _key(value: object) -> Any:
    key = to_json(value, "key")
    if key is None or key == "":
        raise InvalidCall("its key is missing, so nobody could tell whether it has run before")
    # Stars would make all secrets one key.
    if hasattr(value, "get_secret_value"):
        raise InvalidCall("its key must be no secret")
    return key


def _amount(value: object) -> int | None:
    if value is None:
        return None
    number = to_json(value) if isinstance(value, int | float | Decimal) else None
    if type(number) is not int or not 0 <= number <= LARGEST_NUMBER:
        raise InvalidCall("its amount must be a whole number of minor units, from 0 to 2^53 - 1")
    return number


def _resources(value: object) -> dict[str, Any]:
    if value is None:
        return {}
    items = list(value) if isinstance(value, list | tuple | AbstractSet) else [value]
    names = [_resource(item) for item in items]
    # A rule may name a file by a link to it.
    links = {os.path.abspath(item) for item in items if isinstance(item, os.PathLike)} - set(names)
    mentions = {"mentions": sorted(links)} if links else {}
    if isinstance(value, list | tuple | AbstractSet):
        return {"resources": sorted(names), **mentions}
    return {"resource": names[0], **mentions}


def _resource(value: object) -> str:
    if isinstance(value, os.PathLike):
        try:
            return os.fsdecode(os.path.realpath(value))
        except ValueError as error:
            raise InvalidCall(f"its resource is no path: {error}") from None
    name = to_json(value, "resource")
    if name is None or isinstance(name, dict | list):
        raise InvalidCall("its resource must be a name, a path, or a list of those")
    return str(name)

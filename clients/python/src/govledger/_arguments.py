"""Turns Python values into JSON. An approval binds that, so it is the same in every process."""

import base64
import copy
import dataclasses
import datetime
import enum
import ipaddress
import json
import os
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ._errors import InvalidCall

#: The ledger's digests cannot tell larger numbers apart, so those are sent as strings.
LARGEST_NUMBER = 2**53 - 1
_DEEPEST = 32
_AS_TEXT = (uuid.UUID, Fraction, ipaddress.IPv4Address, ipaddress.IPv6Address)


def to_json(value: object, where: str = "", depth: int = 0) -> Any:
    """There is no fallback on `repr`: it may hide what a rule or an approver must see, or show a secret."""
    if depth > _DEEPEST:
        raise InvalidCall(f"`{where}` is nested more than {_DEEPEST} deep, or holds itself")

    def inner(item: object, name: object) -> Any:
        return to_json(item, f"{where}/{name}", depth + 1)

    match value:
        case enum.Enum():
            return to_json(value.value, where, depth + 1)
        case None | bool() | str():
            return value
        case int() | float() | Decimal():
            return _number(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            return value.total_seconds()
        case os.PathLike():
            return os.fsdecode(value)
        case bytes() | bytearray() | memoryview():
            return _text(bytes(value))
        case Mapping():
            members = {_name(inner(key, key)): inner(item, key) for key, item in value.items()}
            if len(members) < len(value):
                raise InvalidCall(f"`{where}` has two keys that are the same in JSON")
            return members
        case AbstractSet():
            return sorted((inner(item, "*") for item in value), key=json.dumps)
        case Sequence():
            return [inner(item, index) for index, item in enumerate(value)]
    if isinstance(value, _AS_TEXT):
        return str(value)
    if (fields := fields_of(value)) is not None:
        is_root_model = getattr(value, "__pydantic_root_model__", False)
        return to_json(fields["root"] if is_root_model else fields, where, depth + 1)
    return to_json(_by_pydantic(value, where), where, depth + 1)


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of a dataclass or a Pydantic model, with those that its own serializer would leave out."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    pydantic = sys.modules.get("pydantic")
    if pydantic is None or not isinstance(value, pydantic.BaseModel):
        return None
    # A factory, such as `uuid4`, gives another value when a run resumes, which no approval would fit.
    made = {name for name, field in type(value).model_fields.items() if field.default_factory}
    unset = made - value.model_fields_set
    return {name: item for name, item in value if name not in unset or _may_be_filled(item)}


def _may_be_filled(value: object) -> bool:
    """Pydantic counts a field as unset even after `order.lines.append(...)`."""
    is_collection = isinstance(value, Mapping | AbstractSet | Sequence) and not isinstance(value, str | bytes)
    return bool(value if is_collection else fields_of(value))


def snapshot(arguments: Mapping[str, Any], shared: Iterable[object] = ()) -> dict[str, Any]:
    """Copies that no other code holds. What is `shared`, or cannot be copied, stays as it is."""
    kept = {id(it): it for it in shared}

    def copied(value: object) -> object:
        try:
            return copy.deepcopy(value, dict(kept))
        except Exception:  # noqa: BLE001 (a class may raise anything to refuse a copy)
            return value

    return {name: copied(value) for name, value in arguments.items()}


def validated(model: Any, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """A model's arguments as the tool will get them: `"9000"` as a number, and with the defaults.

    Rules must judge those. It raises Pydantic's `ValidationError`.
    """
    fields = fields_of(model.model_validate(snapshot(arguments))) or {}
    for name, value in list(fields.items()):
        try:
            to_json(value)
        except InvalidCall:
            # A validator has made an object of what the model sent.
            fields[name] = arguments.get(name)
    return fields


def _number(value: float | Decimal) -> int | float | str:
    exact = Decimal(float.__repr__(value)) if isinstance(value, float) else Decimal(value)
    if not exact.is_finite() or exact.copy_abs() > LARGEST_NUMBER:
        return str(exact)
    if exact == exact.to_integral_value():
        return int(exact)
    nearest = float(exact)
    return nearest if Decimal(repr(nearest)) == exact else str(exact)


def _text(data: bytes) -> str | dict[str, str]:
    try:
        if b"\0" not in data:
            return data.decode()
    except UnicodeDecodeError:
        pass
    return {"base64": base64.b64encode(data).decode()}


def _name(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(key)


def _by_pydantic(value: object, where: str) -> Any:
    """Pydantic's own types, such as URLs and secrets. Reading an iterator would use it up."""
    pydantic = sys.modules.get("pydantic")
    if pydantic and not hasattr(value, "__next__"):
        try:
            return pydantic.TypeAdapter(type(value)).dump_python(value, mode="json")
        except (pydantic.PydanticUserError, ValueError):
            pass
    raise InvalidCall(
        f"`{where}` is a {type(value).__name__}, which has no JSON form: "
        "if the model does not choose it, name its parameter in `ignore=`"
    )

"""ROS parameters, derived from a node's settings class."""

from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from ..errors import InputError
from ..support.schema import Strict, describe

_ROS_OWN = ("use_sim_time", "start_type_description_service")


def declare(node: Node, settings: type[Strict], read_only: bool = True) -> None:
    """Declare each field with its description and range. A wrong value is kept as it came, for `read` to refuse."""
    given = _given(node)
    for name, field in settings.model_fields.items():
        descriptor = ParameterDescriptor(description=field.description or "", dynamic_typing=True, read_only=read_only)
        value = given.get(name, field.default)
        try:
            value = TypeAdapter(field.rebuild_annotation()).validate_python(value)
            _add_range(descriptor, field)
        except ValidationError:
            pass
        node.declare_parameter(name, value, descriptor, ignore_override=True)


def read[SettingsT: Strict](node: Node, settings: type[SettingsT]) -> SettingsT:
    """Raises InputError that names each unknown or wrong parameter."""
    values = _given(node) | {name: node.get_parameter(name).value for name in settings.model_fields}
    try:
        return settings.model_validate(values)
    except ValidationError as error:
        raise InputError(describe(error)) from error


def declare_and_read[SettingsT: Strict](node: Node, settings: type[SettingsT]) -> SettingsT:
    declare(node, settings)
    return read(node, settings)


def _given(node: Node) -> dict[str, Any]:
    # rclpy has no public way to list what was given but not declared, which is how a misspelt name shows.
    overrides = node._parameter_overrides.items()
    return {name: parameter.value for name, parameter in overrides if name not in _ROS_OWN}


def _add_range(descriptor: ParameterDescriptor, field: FieldInfo) -> None:
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
    if field.annotation is float:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=1.0 * bounds["ge"], to_value=1.0 * bounds["le"])
        ]
    elif field.annotation is int:
        descriptor.integer_range = [IntegerRange(from_value=bounds["ge"], to_value=bounds["le"])]

"""What the engine uses in place of `dataclasses`, which would take a fifth of each hook's time to import and apply."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self
    from typing_extensions import dataclass_transform as dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform()
class Struct:
    """Declared and typed like a dataclass. A mutable default is copied for each instance."""

    def __init__(self, *values: Any, **named: Any) -> None:
        declared = vars(type(self))
        named.update(zip(declared["__annotations__"], values))
        for name in declared["__annotations__"]:
            setattr(self, name, named.pop(name) if name in named else _fresh(declared[name]))
        if named:  # The type checker cannot see a typo in a call of `replace`.
            raise TypeError(f"{type(self).__name__} has no field {', '.join(named)}")

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and vars(other) == vars(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    def replace(self, **changes: Any) -> Self:
        return type(self)(**(vars(self) | changes))


def _fresh(default: Any) -> Any:
    if isinstance(default, (list, dict, set)):
        return default.copy()
    return type(default)(*map(_fresh, vars(default).values())) if isinstance(default, Struct) else default

"""Jinja that can neither run code nor run away.

Jinja's own sandbox keeps a template from Python's internals, but not from looping or growing without
end. Here every loop, call and new value is charged to a budget, which gives the same answer on any machine.
"""

from __future__ import annotations

import functools
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateRuntimeError, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

MAX_STEPS = 50_000
MAX_CHARACTERS = 262_144
_MAX_NUMBER = 10**15

# Left out: filters that pad to any width, that are random, or that are for HTML.
_FILTERS = """abs capitalize count d default dictsort first float groupby indent int items join last length
list lower map max min reject rejectattr replace reverse select selectattr sort string title tojson trim
unique upper wordcount"""
_TEXT_METHODS = "capitalize endswith lower lstrip rstrip split splitlines startswith strip title upper"


class Runaway(TemplateRuntimeError):
    def __init__(self) -> None:
        super().__init__(f"it takes over {MAX_STEPS:,} steps or makes over {MAX_CHARACTERS:,} characters")


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "*", "**", "%"))

    def __init__(self, **options: Any) -> None:
        super().__init__(
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
            **options,
        )
        self.steps = 0
        self.filters = {name: self._metered(name, self.filters[name]) for name in _FILTERS.split()}
        self.filters["quote"] = self._metered("quote", lambda value: shlex.quote(str(value)))
        # `pass_context` keeps Jinja from working these out while it compiles.
        self.filters["_looped"] = pass_context(lambda _, items: self._looped(items))
        self.filters["_weighed"] = pass_context(lambda _, value: self._weighed(value))
        self.globals = {name: self.globals[name] for name in ("range", "dict")}
        self.concat = self._concat  # type: ignore[method-assign]

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise Runaway

    def _weight(self, value: Any) -> int:
        """Roughly the length of the value as text."""
        self.spend(1 + len(value) // 256 if isinstance(value, str) else 1)
        if isinstance(value, Mapping):
            value = [*value, *value.values()]
        if isinstance(value, (list, tuple, range)):
            return 1 + sum(self._weight(item) for item in value)
        if isinstance(value, int) and abs(value) > _MAX_NUMBER:
            raise Runaway
        return len(value) if isinstance(value, str) else 1

    def _weighed(self, value: Any) -> Any:
        _within_limit(self._weight(value))
        return value

    def _looped(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.spend(1)
            yield item

    def _concat(self, pieces: Iterable[str]) -> str:
        kept, size = [], 0
        for piece in pieces:
            size += len(piece)
            _within_limit(size)
            kept.append(piece)
        return "".join(kept)

    def _metered(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def metered(*args: Any, **kwargs: Any) -> Any:
            given = [list(self._looped(arg)) if isinstance(arg, Iterator) else arg for arg in args]
            subject, *others = given[1:] if hasattr(function, "jinja_pass_arg") else given
            self._weighed(subject)
            if name in ("indent", "join", "replace", "tojson"):
                # These repeat an argument, so the result has to be sized before it is made.
                others += kwargs.values()
                sizes = [abs(x) if isinstance(x, int) else self._weight(x) for x in others]
                _within_limit(len(str(subject)) * max(sizes, default=0) // 64)
            return self._weighed(function(*given, **kwargs))

        return metered

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if isinstance(obj, (str, int, float)):
            return attr in _TEXT_METHODS.split()
        return super().is_safe_attribute(obj, attr, value)

    def wrap_str_format(self, value: Any) -> None:
        """Jinja would let `format` through ahead of `is_safe_attribute`, and it pads to any width."""

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        __self.spend(1)
        return __self._weighed(super().call(__context, __obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            raise TemplateRuntimeError("`%` does not format text here; join the parts with `~`")
        if operator == "**" and abs(right) > 64:
            raise Runaway
        for repeated, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(repeated, (str, list, tuple)) and isinstance(times, int):
                _within_limit(self._weight(repeated) * times)
        return self._weighed(super().call_binop(context, operator, left, right))


_PARSER = Sandbox()


@functools.lru_cache(maxsize=256)
def parse(text: str, name: str, file: str) -> nodes.Template:
    """A template's tree, made to charge the budget. It is shared, so nothing may change it."""
    tree = _PARSER.parse(text, name, file)
    _Meter().visit(tree)
    tree.set_environment(_PARSER)
    return tree


def _within_limit(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise Runaway


def _through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class _Meter(NodeTransformer):
    """Sends through the budget what Jinja has no hook for."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through("_looped", node.iter)
        makes_tuple = isinstance(node, nodes.Tuple) and node.ctx == "load"
        if makes_tuple or isinstance(node, (nodes.Concat, nodes.List, nodes.Dict)):
            return _through("_weighed", node)
        return node

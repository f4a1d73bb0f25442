"""Finds what would make a schema fail only later, when a result is checked against it."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from jsonschema import SchemaError
from jsonschema.protocols import Validator
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from bellpull.broker.schemas.dialect import Unusable, compiled

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


def check(schema: dict[str, Any], draft: type[Validator]) -> None:
    _check_syntax(schema, draft)
    try:
        TopologicalSorter(_applied_in_place(schema, draft)).prepare()
    except CycleError:
        raise Unusable("its references loop without ever descending into the value") from None


def _check_syntax(schema: Any, draft: type[Validator]) -> None:
    try:
        # No format checker: it would judge patterns by Python's rules.
        draft.check_schema(schema, format_checker=None)  # type: ignore[call-arg]
    except SchemaError as error:
        raise Unusable(f"at {error.json_path}, {error.message[:300]}") from None


def _applied_in_place(root: dict[str, Any], draft: type[Validator]) -> dict[int, list[int]]:
    """For each subschema, those that it applies to the very same value.

    On the way, this resolves every reference and compiles every pattern.
    """
    specification = specification_with(draft.META_SCHEMA["$schema"])
    graph: dict[int, list[int]] = {}
    pending = [(root, Registry().resolver_with_root(specification.create_resource(root)))]
    while pending:
        schema, resolver = pending.pop()
        if not isinstance(schema, dict) or id(schema) in graph:
            continue
        graph[id(schema)] = [id(applied) for applied in _combined(schema)]
        for pattern in (schema.get("pattern", ""), *schema.get("patternProperties", ())):
            compiled(pattern)
        for reference in (schema[word] for word in _REFERENCES if word in schema):
            try:
                target = resolver.lookup(reference)
            except Unresolvable:
                raise Unusable(
                    f"the reference {reference[:100]!r} leads to nothing inside the schema, "
                    "and nothing is fetched"
                ) from None
            if id(target.contents) not in graph:
                # It may lie under a keyword that this draft does not know, and so did not check.
                _check_syntax(target.contents, draft)
            graph[id(schema)].append(id(target.contents))
            pending.insert(0, (target.contents, target.resolver))
        # referencing overlooks a schema in `dependencies` that comes after a list of names.
        for child in (*specification.subresources_of(schema), *_combined(schema)):
            if isinstance(child, dict):
                pending.append(
                    (child, resolver.in_subresource(specification.create_resource(child)))
                )
    return graph


def _combined(schema: dict[str, Any]) -> Iterator[object]:
    for word in ("allOf", "anyOf", "oneOf"):
        yield from schema.get(word, ())
    yield from (schema[word] for word in ("not", "if", "then", "else") if word in schema)
    for word in ("dependencies", "dependentSchemas"):
        if isinstance(schema.get(word), dict):
            yield from schema[word].values()

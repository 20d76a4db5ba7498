"""Every method by name. A line here gives a method its flags, its place in every task, and the contract tests."""

from collections.abc import Sequence
from dataclasses import Field, fields
from difflib import get_close_matches
from typing import Any

from lookalike.errors import UsageError
from lookalike.methods.base import Method
from lookalike.methods.combine.auto import Auto
from lookalike.methods.combine.fusion import Fusion
from lookalike.methods.glyphs.glyphs import Glyphs
from lookalike.methods.glyphs.strokes import Strokes
from lookalike.methods.glyphs.words import Words
from lookalike.methods.matrices.histograms import Agm, JointEntropy, Js, Kl
from lookalike.methods.matrices.pixels import Pixels
from lookalike.methods.matrices.submatrix import Aacsm, Acsm, Eacsm
from lookalike.methods.photos.bov import Bov
from lookalike.methods.photos.colour import Colour
from lookalike.methods.photos.hamming import Hamming
from lookalike.methods.photos.ldm import Ldm
from lookalike.methods.photos.minhash import MinHash
from lookalike.methods.photos.verification import Verified
from lookalike.methods.vectors.appearance import Appearance
from lookalike.methods.vectors.embedding import Embedding

_CLASSES: tuple[type[Method], ...] = (
    Auto,
    Hamming,
    Colour,
    Bov,
    MinHash,
    Ldm,
    Appearance,
    Embedding,
    Glyphs,
    Strokes,
    Words,
    Pixels,
    Eacsm,
    Acsm,
    Aacsm,
    JointEntropy,
    Kl,
    Js,
    Agm,
)
METHODS = {method.name: method for method in _CLASSES}

MethodLike = str | Method


def parameters_of(method: type[Method]) -> list[Field[Any]]:
    return [setting for setting in fields(method) if setting.metadata]


def _class_named(name: str) -> type[Method]:
    name = name.strip().lower()
    if name not in METHODS:
        close = get_close_matches(name, METHODS, 1)
        hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(METHODS)}"
        raise UsageError(f"there is no method {name!r}; {hint}")
    return METHODS[name]


def methods_named(names: MethodLike | Sequence[MethodLike], *, verify: bool = False, **given: Any) -> list[Method]:
    """`a,b` is two methods and `a+b` their fusion. Each parameter goes to all the methods that have it."""
    items = names.split(",") if isinstance(names, str) else [names] if isinstance(names, Method) else names
    if not isinstance(items, Sequence) or not all(isinstance(item, MethodLike) for item in items):
        raise UsageError(f"a method is a name such as 'auto', not {names!r}")
    unused = set(given)

    def built(name: str) -> Method:
        method = _class_named(name)
        own = given.keys() & {setting.name for setting in parameters_of(method)}
        unused.difference_update(own)
        return method(**{key: given[key] for key in own})

    methods = []
    for item in items:
        members = [item] if isinstance(item, Method) else list(map(built, item.split("+")))
        method = members[0] if len(members) == 1 else Fusion(members=tuple(members))
        methods.append(Verified(inner=method) if verify and not isinstance(method, Auto) else method)
    for key in sorted(unused):
        owners = [name for name, each in METHODS.items() if key in {field.name for field in parameters_of(each)}]
        hint = f"; it belongs to {', '.join(owners)}" if owners else ""
        raise UsageError(f"{', '.join(method.label for method in methods)} has no parameter {key}{hint}")
    return methods


def method_named(name: MethodLike, **given: Any) -> Method:
    methods = methods_named(name, **given)
    if len(methods) != 1:
        raise UsageError(f"give one method, or fuse several with +, not {name!r}")
    return methods[0]


def summary_of(method: type[Method]) -> str:
    return (method.__doc__ or "").partition("\n")[0]

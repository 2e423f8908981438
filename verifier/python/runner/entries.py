"""Lists a module's functions, with what their annotations, defaults and bodies say they take."""

from __future__ import annotations

import ast
import inspect
import linecache
import re
from types import ModuleType
from typing import Any

import torch

KINDS = {"Tensor": "tensor", "Parameter": "tensor", "int": "integer", "SymInt": "integer"}
KINDS.update(float="real", bool="bool", str="text", dtype="dtype", device="device")
KINDS.update(memory_format="format", Number="scalar")
LISTS = {"list", "List", "Sequence", "tuple", "Tuple", "Iterable", "Size"}


def kind_by_use(name: str, function: ast.FunctionDef) -> str:
    def is_it(node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == name

    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and is_it(node.value):
            return "tensor"
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "range":
            if any(map(is_it, node.args)):
                return "integer"
        if isinstance(node, ast.keyword) and node.arg in ("dim", "axis") and is_it(node.value):
            return "integer"
        if isinstance(node, (ast.If, ast.IfExp)) and is_it(node.test):
            return "bool"
    return ""


def describe_parameter(node: ast.arg, default: Any, function: ast.FunctionDef) -> dict[str, Any]:
    """The kind is empty if nothing tells it, and null if it cannot be made."""
    words = re.findall(r"\w+", ast.unparse(node.annotation)) if node.annotation else []
    words = [word for word in words if word not in ("Any", "typing", "object")]
    guessed = not words
    if guessed and default is not inspect.Parameter.empty:
        items = default if isinstance(default, (list, tuple)) else ()
        words = [type(value).__name__.replace("NoneType", "None") for value in (default, *items)]
    kinds = [KINDS[word] for word in words if word in KINDS] + ["integer"] * ("Size" in words)
    kind = kinds[0] if kinds else None if set(words) - {"None"} else kind_by_use(node.arg, function)
    return {
        "name": node.arg,
        "kind": "tensor" if "tensor" in kinds else kind,
        "guessed": guessed,
        "optional": default is None or bool({"None", "Optional"} & set(words)),
        "list": bool(LISTS & set(words)),
    }


def launches_kernel(function: ast.FunctionDef) -> bool:
    callees = [node.func for node in ast.walk(function) if isinstance(node, ast.Call)]
    uses_torch = any(ast.unparse(callee).startswith("torch.") for callee in callees)
    return uses_torch and any(isinstance(callee, ast.Subscript) for callee in callees)


def describe(node: Any, value: Any) -> dict[str, Any] | None:
    is_class = isinstance(value, type) and issubclass(value, torch.autograd.Function)
    methods = {item.name: item for item in node.body if isinstance(item, ast.FunctionDef)}
    function = methods.get("forward") if is_class else node
    is_kernel = type(value).__module__.startswith("triton")
    if not isinstance(function, ast.FunctionDef) or is_kernel or not callable(value):
        return None
    positional = function.args.posonlyargs + function.args.args
    positional = positional[1:] if is_class and "setup_context" not in methods else positional
    target = inspect.unwrap(value.forward if is_class else getattr(value, "_init_fn", value))
    signature = inspect.signature(target).parameters if inspect.isfunction(target) else {}
    parameters: list[dict[str, Any]] = []
    obstacle, defaults = None, 0
    for item in positional + function.args.kwonlyargs:
        default = getattr(signature.get(item.arg), "default", inspect.Parameter.empty)
        parameter = describe_parameter(item, default, function)
        has_default = default is not inspect.Parameter.empty
        if parameter["kind"] is not None:
            # Once a parameter is left to its default, those after it must be named.
            skipped = item not in positional or positional.index(item) != len(parameters)
            parameters.append({**parameter, "keyword": skipped})
            defaults = defaults + 1 if has_default else 0
        elif not has_default:
            obstacle = f"no input can be made for `{item.arg}`"
    return {
        "name": node.name,
        "first_line": node.lineno,
        "last_line": node.end_lineno,
        "attribute": f"{node.name}.apply" if is_class else node.name,
        "exported": is_class or hasattr(value, "_opoverload"),
        "launches": launches_kernel(function),
        "parameters": parameters,
        "defaults": defaults,
        "obstacle": obstacle,
    }


def list_entries(module: ModuleType) -> list[dict[str, Any]]:
    tree = ast.parse("".join(linecache.getlines(module.__file__ or "")))
    nodes = {n.name: n for n in tree.body if isinstance(n, (ast.FunctionDef, ast.ClassDef))}
    entries = []
    for name, node in nodes.items():
        decorators = " ".join(map(ast.unparse, node.decorator_list))
        entry = describe(node, getattr(module, name, None))
        if entry and not re.search(r"register_(fake|kernel)|impl", decorators):
            others = (use for other in nodes.values() if other != node for use in ast.walk(other))
            called = any(isinstance(use, ast.Name) and use.id == name for use in others)
            entries.append({**entry, "called": called})
    return entries

"""A Python function as the text of a map's `fn`, with all that it closes over."""

import ast
import dis
import inspect
import keyword
import linecache
import math
import os
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from headrace.errors import PipelineError
from headrace.lib._engine import syntax_error

_MODULES = {
    **{name: name for name in ("math", "random", "re", "json", "os")},
    **{"numpy": "np", "numpy.random": "np.random", "numpy.linalg": "np.linalg", "posixpath": "os.path"},
    "headrace.fn": "",
}
_Definition = ast.FunctionDef | ast.Lambda


@dataclass
class FunctionText:
    lines: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # of each line, as FILE:LINE
    constants: dict[str, Any] = field(default_factory=dict)  # which the lines use by name


def refuse(place: str, why: str) -> NoReturn:
    remedy = "" if "python_map" in why else " To run it as Python, use python_map or python_filter."
    raise PipelineError(f"{place}: {why}{remedy}", "invalid-function")


def literal(value: Any) -> str | None:
    """As the function language writes it, if it can."""
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if hasattr(value, "tolist") and hasattr(value, "dtype"):
        values, dtype = literal(value.tolist()), str(value.dtype).removeprefix("torch.")
        return values if values is None or dtype[0] in "<|o" else f"np.array({values}, {dtype!r})"
    if isinstance(value, float):
        return repr(float(value))
    if value is None or type(value) in (bool, int, str, range):
        return repr(value)
    if isinstance(value, Mapping):
        pairs = [(literal(key) if isinstance(key, str) else None, literal(item)) for key, item in value.items()]
        return None if any(None in pair for pair in pairs) else "{" + ", ".join(f"{k}: {v}" for k, v in pairs) + "}"
    if isinstance(value, list | tuple | set | frozenset):
        items = [literal(item) for item in (value if isinstance(value, list | tuple) else sorted(value, key=repr))]
        written = "".join(f"{item}, " for item in items)
        return None if None in items else f"({written[:-1]})" if isinstance(value, tuple) else f"[{written[:-2]}]"
    return None


def can_be_a_variable(value: Any) -> bool:
    if type(value) is dict:
        return "file" not in value and all(type(key) is str and can_be_a_variable(item) for key, item in value.items())
    if type(value) is list:
        return all(map(can_be_a_variable, value))
    return type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))


def _find_definition(function: types.FunctionType) -> tuple[_Definition, list[str]]:
    code = function.__code__
    place = f"{code.co_filename}:{code.co_firstlineno}"
    lines = linecache.getlines(code.co_filename, function.__globals__)
    try:
        tree = ast.parse("".join(lines))
    except SyntaxError:  # a notebook's cell, with commands such as %time
        tree = ast.parse("".join("\n" if line.startswith(("%", "!")) else line for line in lines))
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
    ]
    if len(found) > 1 and sys.version_info >= (3, 11):
        # Of the lambdas on a line, it is the innermost around its own instructions.
        spans = [(line, start) for line, _, start, end in code.co_positions() if line and start is not None and end]
        bodies = {node: node.body for node in found if isinstance(node, ast.Lambda)}
        found[:] = [
            node
            for node, body in bodies.items()
            if all((body.lineno, body.col_offset) <= each < (body.end_lineno, body.end_col_offset) for each in spans)
        ][-1:]
    if len(found) != 1:
        refuse(place, "put each lambda on a line of its own." if found else f"{code.co_name} has no source to read.")
    if getattr(found[0], "decorator_list", None) or hasattr(function, "__wrapped__"):
        refuse(place, f"{function.__name__} has a decorator, which cannot be compiled.")
    return found[0], lines


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _global_names(inner)


def _library_name(value: Any) -> str | None:
    """How the language spells a module that it has, or a member that was imported from one."""
    if isinstance(value, types.ModuleType):
        return _MODULES.get(value.__name__)
    name = getattr(value, "__name__", None)
    if type(value).__module__ == "headrace.fn" or getattr(value, "__module__", None) == "headrace.fn":
        return name
    for module, spelling in _MODULES.items() if isinstance(name, str) and callable(value) else ():
        if vars(sys.modules.get(module, os)).get(str(name)) is value and module in sys.modules:
            return f"{spelling}.{name}"
    return None


class _Writer:
    def __init__(self) -> None:
        self.text = FunctionText()
        self.names: dict[str, Any] = {}

    def add(self, function: types.FunctionType, name: str) -> None:
        """Adds its helpers, and then itself under this name."""
        node, lines = _find_definition(function)
        file = function.__code__.co_filename
        outer = {
            key: function.__globals__[key] for key in _global_names(function.__code__) if key in function.__globals__
        }
        for key, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            outer[key] = cell.cell_contents
        own = {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load)}
        own |= {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}

        edits = [
            (default, self.spelling(value, f"default_{default.lineno}", f"{file}:{default.lineno}", own, inline=True))
            for default, value in zip(node.args.defaults, function.__defaults__ or (), strict=True)
        ]
        for statement in node.body if isinstance(node.body, list) else [node.body]:
            edits += self.edits_in(statement, outer, file, own)

        source = [line.encode() for line in lines[node.lineno - 1 : node.end_lineno]]
        source[-1] = source[-1][: node.end_col_offset]
        for part, spelt in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
            first, last = part.lineno - node.lineno, (part.end_lineno or 0) - node.lineno
            joined = source[first][: part.col_offset] + spelt.encode() + source[last][part.end_col_offset :]
            source[first : last + 1] = [joined] + [b""] * (last - first)
        written = [source[0][node.col_offset :].decode().rstrip()]
        if isinstance(node, ast.Lambda):
            written += [line.decode().rstrip() for line in source[1:]]
            if len(written) > 1:
                written[0], written[-1] = "(" + written[0], written[-1] + ")"
            written[0] = f"{name} = {written[0]}" if name else written[0]
        else:
            indent = lines[node.lineno - 1][: node.col_offset]
            written += [line.decode().rstrip().removeprefix(indent) for line in source[1:]]
            written[0] = written[0].replace(f"def {node.name}", f"def {name}", 1)
        written = [""] * bool(self.text.lines) + written
        self.text.places += [f"{file}:{node.lineno + place}" for place in range(-bool(self.text.lines), len(source))]
        self.text.lines += written

    def edits_in(self, node: ast.AST, outer: dict[str, Any], file: str, own: set[str]) -> list[tuple[ast.expr, str]]:
        """Follows a name and its attributes, as in hr.fn.resize or args.size, to something that can be written."""
        chain = [node]
        while isinstance(chain[-1], ast.Attribute):
            chain.append(chain[-1].value)
        part = chain.pop()
        if not (isinstance(part, ast.Name) and part.id in outer and isinstance(part.ctx, ast.Load)):
            children = [] if isinstance(node, ast.arg) else ast.iter_child_nodes(node)
            return [edit for child in children for edit in self.edits_in(child, outer, file, own)]
        value, name, place = outer[part.id], part.id, f"{file}:{part.lineno}"
        while chain and not _library_name(value) and literal(value) is None:
            part = chain.pop()
            assert isinstance(part, ast.Attribute)
            if isinstance(value, types.ModuleType) and "-packages" in (vars(value).get("__file__") or ""):
                if value.__name__.partition(".")[0] != "headrace":
                    refuse(place, f"{value.__name__} cannot be compiled.")
            try:
                value, name = getattr(value, part.attr), part.attr
            except AttributeError as error:
                refuse(place, f"{error}".rstrip(".") + ".")
        spelt = self.spelling(value, name, place, own)
        return [] if isinstance(part, ast.Name) and spelt == part.id else [(part, spelt)]

    def spelling(self, value: Any, name: str, place: str, own: set[str], inline: bool = False) -> str:
        """What stands for a value in the text. A name is changed only if it is taken."""
        if spelt := _library_name(value):
            if spelt.partition(".")[0] in own and isinstance(value, types.ModuleType):
                refuse(place, f"rename the variable {spelt}, which would hide the module.")
            return spelt
        written = literal(value)
        if written is None and not isinstance(value, types.FunctionType):
            refuse(place, f"{name} is of type {type(value).__name__}, which cannot be compiled.")
        if written is not None and inline:
            return written
        same = written or value
        while name in own or self.names.get(name, same) != same or name == "item" or keyword.iskeyword(name):
            name += "_"
        if name not in self.names:
            self.names[name] = same
            if written is None:
                self.add(value, name)
            elif can_be_a_variable(value):
                self.text.constants[name] = ast.literal_eval(written)  # a copy
            else:
                self.text.lines.append(f"{name} = {written}")
                self.text.places.append(place)
        return name


def text_of(function: Any, place: str) -> FunctionText:
    """`function` may be text already. `place` is where it was given."""
    if isinstance(function, str):
        lines = inspect.cleandoc(function).splitlines() if function.startswith("\n") else function.splitlines()
        text = FunctionText(lines, [place] * len(lines))
    elif isinstance(function, types.FunctionType):
        writer, name = _Writer(), function.__code__.co_name.replace("<lambda>", "")
        writer.names[name] = function
        writer.add(function, name)
        text = writer.text
    else:
        refuse(place, f"only a def or a lambda can be compiled, and this is of type {type(function).__name__}.")
    if error := syntax_error("\n".join(text.lines)):
        refuse(text.places[min(max(error[0], 1), len(text.places)) - 1] if text.places else place, error[1])
    return text

"""Writes the builder's typed modules from the engine's descriptions of its nodes and built-ins.

Run it after changing one of those: PYTHONPATH=build/python python3 app/python/tools/generate.py
"""

import ast
import keyword
import textwrap
from pathlib import Path

from headrace.lib._engine import builtins, node_types

Parameter = tuple[str, int, str, list[str], str | None]  # see _engine.pyi

HEADER = '"""{} Written by generate.py."""\n\n'
# By ParameterType, in pipeline/descriptor.h.
TYPES = (
    "int; float; bool; str; str; Sequence[str]; StrPath; StrPath | Sequence[StrPath]; Function; Mapping[str, Any]; "
    'Sequence[int]; Sequence[float]; Any; "Pipeline"; Sequence["Pipeline"]; "Pipeline"'
).split("; ")
IMPORTS = "from collections.abc import {}Sequence\nfrom typing import {}Any, Literal\n\n"


def name_of(parameter: Parameter) -> str:
    return parameter[0] + "_" * keyword.iskeyword(parameter[0])


def declaration(parameter: Parameter) -> str:
    name, kind, _, words, default = parameter
    literal = "Literal[{}]".format(", ".join(f'"{word}"' for word in words))
    written = "Function" if name == "callable" else TYPES[kind]
    if words:
        written = {"int": f"int | {literal}", "str": literal, "Sequence[str]": f"Sequence[{literal}]"}[written]
    if default is None:
        return f"{name_of(parameter)}: {written}"
    return f"{name_of(parameter)}: {written}{'' if written == 'Any' else ' | None'} = None"


def wrapped(text: str, indent: int, hanging: int = 0) -> str:
    text = text.replace("\\", "\\\\")
    return textwrap.fill(text, 110, initial_indent=" " * indent, subsequent_indent=" " * (indent + hanging))


def definition(kind: str, summary: str, parameters: list[Parameter], is_method: bool) -> str:
    """Required parameters come first, and those that every node has are given only by keyword."""
    own = sorted((each for each in parameters if each[0] != "input"), key=lambda each: each[4] is not None)
    common = [each for each in own if each[0] in ("accept", "note", "bypass")]
    own = [each for each in own if each not in common]
    # Moving `stop` ahead of `start` must not give range(2, 6) another meaning than Python's.
    is_reordered = own != [each for each in parameters if each in own]
    positional = [each for each in own if each[4] is None or not is_reordered]
    declared = ["self"] * is_method + [
        *map(declaration, positional),
        "*",
        *map(declaration, own[len(positional) :]),
        "name: str | None = None",
        *map(declaration, common),
    ]
    described = [f"{name_of(each)}: {each[2]}" + (f" Default: {each[4]}." if each[4] else "") for each in own]
    lines = [
        f"def {kind}(",
        *(f"    {each}," for each in declared),
        ') -> "Pipeline":',
        f'    """{wrapped(summary, 4).lstrip()}',
        *(["", "    Args:", *(wrapped(each, 8, 4) for each in described)] if own else []),
        '    """',
        f'    return {"self._then" if is_method else "Pipeline._start"}("{kind}", locals())\n',
    ]
    return textwrap.indent("\n".join(lines), "    " * is_method)


def stub(name: str, parameters: str, summary: str) -> str:
    [function] = ast.parse(f"def f({parameters}): pass").body
    assert isinstance(function, ast.FunctionDef)
    given = function.args
    first_optional = len(given.args) - len(given.defaults)
    declared = [f"*{given.vararg.arg}: Any"] if given.vararg else []
    for place, each in enumerate(given.args + given.kwonlyargs):
        declared.append(f"{each.arg}: Any{' = ...' if place >= first_optional else ''}")
    return f'def {name}({", ".join(declared)}) -> Any:\n    """{wrapped(summary, 4).lstrip()}\n    """\n'


def modules() -> dict[str, str]:
    nodes = [(node, any(each[0] == "input" for each in node[2])) for node in node_types()]
    sources = [node for node, is_method in nodes if not is_method]
    names = textwrap.fill(", ".join(f'"{node[0]}"' for node in sources), 110, subsequent_indent="    ")
    return {
        "sources.py": HEADER.format("The nodes that start or join pipelines.")
        + IMPORTS.format("Mapping, ", "")
        + "from headrace.pipeline import Pipeline\nfrom headrace.settings import Function, StrPath\n\n"
        + f"__all__ = [\n    {names},\n]\n\n\n"
        + "\n\n".join(definition(*node, False) for node in sources),
        "stages.py": HEADER.format("The nodes that continue a pipeline.")
        + IMPORTS.format("", "TYPE_CHECKING, ")
        + "from headrace.settings import Function, StrPath\n\n"
        + "if TYPE_CHECKING:\n    from headrace.pipeline import Pipeline\n\n\nclass Stages:\n"
        + '    def _then(self, kind: str, given: dict[str, Any]) -> "Pipeline":\n        raise NotImplementedError\n\n'
        + "\n".join(definition(*node, True) for node, is_method in nodes if is_method),
        "fn.pyi": HEADER.format("The built-ins of map and filter.")
        + "from typing import Any\n\n"
        + "\n".join(stub(*each) for each in builtins()),
    }


if __name__ == "__main__":
    for file, text in modules().items():
        (Path(__file__).parents[1] / "headrace" / file).write_text(text)

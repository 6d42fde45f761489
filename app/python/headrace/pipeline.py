"""A pipeline that is built in Python, and the file that it makes."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from headrace import notebook
from headrace.errors import DataError, Error, PipelineError, PipelineWarning
from headrace.function_text import FunctionText, literal, text_of
from headrace.lib._engine import merged, outline
from headrace.live import Live, SharedPickle
from headrace.loader import Built, Loader, LoadOptions, load
from headrace.settings import StrPath, plain
from headrace.stages import Stages

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class _File:
    path: Path
    text: str


@dataclass(frozen=True, eq=False)
class _Node:
    kind: str
    name: str
    parameters: Mapping[str, Any]  # a port holds nodes
    place: str  # in the user's program
    folder: Path  # that its relative paths start from
    file: _File | None = None  # that has the node already

    def inputs(self) -> list["_Node"]:
        values = [value if isinstance(value, tuple) else (value,) for value in self.parameters.values()]
        return [each for value in values for each in value if isinstance(each, _Node)]


def _callers_place() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "headrace":
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


def _as_written(value: Any) -> Any:
    """A copy, as plain values. Text stays text, but for a reference to an interleave's item."""
    return json.loads(re.sub(r"\$\{(?!item\.)", "$${", json.dumps(value, default=plain)))


@dataclass
class _Document:
    """What a pipeline adds to its file, or to an empty one."""

    path: Path
    text: str = ""
    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)
    live: dict[str, Live] = field(default_factory=dict)  # by node
    output: str = ""

    def shared_pickles(self) -> dict[str, SharedPickle]:
        return {self.nodes[node]["callable"]: SharedPickle(live) for node, live in self.live.items()}

    def add(self, nodes: Sequence[_Node]) -> None:
        taken, wires, _, taken_variables = outline(self.text, str(self.path))
        ids: dict[_Node, str] = {}
        for node in nodes:
            ids[node], number = node.name, 1
            if node.file:
                continue
            while ids[node] in taken:
                ids[node] = f"{node.name}_{(number := number + 1)}"
            taken[ids[node]] = node.kind
            self.places[ids[node]] = [node.place]
            written = self.nodes[ids[node]] = {"type": node.kind}
            for name, value in node.parameters.items():
                if isinstance(value, FunctionText):
                    value = self._function(value, self.places[ids[node]], taken_variables)
                elif isinstance(value, Live):
                    self.live[ids[node]] = value
                    value = f"{ids[node]}.pickle:{value.title}"
                elif name in ("path", "pattern", "images") and node.folder != self.path.parent:
                    value = _rebased(value, node.folder)
                written[name] = (
                    ids[value]
                    if isinstance(value, _Node)
                    else [ids[each] for each in value]
                    if isinstance(value, tuple)
                    else value
                )
        self.output = ids[nodes[-1]]
        # A file's consumer moves to the new end.
        for source, reader in wires:
            if (
                taken[reader] == "consumer"
                and nodes[-1].kind != "consumer"
                and any(each.file and each.name == source for each in nodes)
            ):
                self.nodes[reader], self.output = {"input": self.output}, reader
                break

    def _function(self, function: FunctionText, places: list[str], taken: list[str]) -> str:
        """Its constants become variables, unless their names mean something else."""
        lines = []
        for name, value in function.constants.items():
            written = json.loads(json.dumps(value).replace("${", "$${"))
            if name in taken or repr(self.variables.setdefault(name, written)) != repr(written):
                lines.append(f"{name} = {literal(value)}")
        places += [places[0]] * len(lines) + function.places
        lines += function.lines
        return "\n".join(lines) + "\n" * (len(lines) > 1)


def _rebased(paths: Any, folder: Path) -> Any:
    if isinstance(paths, list):
        return [_rebased(each, folder) for each in paths]
    return paths if re.match(r"[~$]|\w+://", paths) else str(folder / paths)


class Pipeline(Stages):
    """A node and all that it reads. It never changes: each method gives a new one."""

    def __init__(self, node: _Node, seed: int | None = None) -> None:
        self._node, self._seed = node, seed

    @staticmethod
    def _start(kind: str, given: dict[str, Any]) -> "Pipeline":
        place, name = _callers_place(), given.pop("name", None)
        parameters: dict[str, Any] = {}
        inputs: list[Pipeline] = []
        for key, value in given.items():
            if value is None:
                continue
            if key in ("input", "each", "inputs"):
                ports = [value] if key != "inputs" or isinstance(value, Pipeline) else list(value)
                if not all(isinstance(each, Pipeline) for each in ports):
                    raise TypeError(
                        f"{kind}: {key} takes {'pipelines' if key == 'inputs' else 'a pipeline'}, not {value!r}."
                    )
                inputs += ports
                parameters[key] = tuple(each._node for each in ports) if key == "inputs" else value._node
            elif key == "fn":
                parameters[key] = text_of(value, place)
            elif key == "callable" and not isinstance(value, str):
                if kind == "python_map" and any(map(inspect.isgeneratorfunction, (value, type(value).__call__))):
                    kind = "python_flat_map"
                parameters[key] = value if isinstance(value, Live) else Live(value, place)
            else:
                parameters[key.removesuffix("_")] = value if key == "note" else _as_written(value)
            if key in ("fn", "callable") and getattr(value, "__name__", "").isidentifier():
                name = name or value.__name__
        seed = next((each._seed for each in inputs if each._seed is not None), None)
        return Pipeline(_Node(kind, name or kind, parameters, place, Path.cwd()), seed)

    def _then(self, kind: str, given: dict[str, Any]) -> "Pipeline":
        return self._start(kind, {"input": given.pop("self"), **given})

    def _nodes(self) -> list[_Node]:
        """Inputs come before their readers."""
        ordered: dict[_Node, None] = {}
        pending = [self._node]
        while pending:
            missing = [each for each in pending[-1].inputs() if each not in ordered]
            pending += reversed(missing)
            if not missing:
                ordered[pending.pop()] = None
        return list(ordered)

    def _document(self) -> _Document:
        nodes = self._nodes()
        files = {node.file for node in nodes if node.file}
        if len(files) > 1:
            raise PipelineError(f"{self._node.place}: a pipeline can continue only one file.", "invalid-pipeline")
        file = files.pop() if files else _File(nodes[0].folder / "pipeline", "")
        document = _Document(file.path, file.text)
        document.add(nodes)
        return document

    def _text(self, document: _Document, path: Path) -> str:
        added: dict[str, Any] = {"variables": document.variables, "nodes": document.nodes}
        if self._seed is not None:
            added["seed"] = self._seed
        if document.text and document.output != _output_of(document.text, str(document.path)):
            added["output"] = document.output
        return merged(document.text, str(document.path), json.dumps(added, ensure_ascii=False), str(path))

    def loader(self, **options: "Unpack[LoadOptions]") -> Loader:
        """Checks the pipeline, and gives its batches. It takes what headrace.load() takes."""
        return self._loader(options)

    def _loader(self, options: LoadOptions, finish: Callable[[dict[str, Any]], Any] | None = None) -> Loader:
        document = self._document()
        return load(
            document.path,
            **options,
            _built=Built(self._text(document, document.path), document.places, document.shared_pickles(), finish),
        )

    def save(self, path: StrPath) -> None:
        """Writes the pipeline file. Its relative paths are rewritten to start from there."""
        document, target = self._document(), Path(path).absolute()
        for node, live in document.live.items():
            if not live.is_importable:
                raise PipelineError(
                    f"{document.places[node][0]}: {node}: {live.title} exists only in this program, so it cannot be "
                    "saved. Put a function or class in a module, and give that.",
                    "invalid-function",
                )
            document.nodes[node]["callable"] = live.name_from(target.parent)
        target.write_text(self._text(document, target), encoding="utf-8")

    def _copy_into(self, folder: Path) -> Path:
        """A file for another program, with live objects beside it."""
        document, target = self._document(), folder / "pipeline.yaml"
        for node, live in document.live.items():
            (folder / f"{node}.pickle").write_bytes(live.pickled)
            document.nodes[node]["interpreter"] = sys.executable
        target.write_text(self._text(document, target), encoding="utf-8")
        return target

    def write(
        self,
        folder: StrPath,
        to: Literal["webdataset", "parquet", "tfrecord"],
        shard_size: int | str = "256MiB",
        allow_python: bool = False,
    ) -> None:
        """Writes one epoch as shards, as `headrace write` does. Calling it again finishes a job that was stopped."""
        command = [Path(__file__).parent / "bin/headrace", "write", f"--to={to}", f"--shard-size={shard_size}"]
        # Only a file's own Python nodes need permission.
        command += ["--allow-python"] * (allow_python or not any(node.file for node in self._nodes()))
        document = self._document()
        pickles = document.shared_pickles()
        for node in document.live:
            name = document.nodes[node]["callable"]
            command += ["--live", name, pickles[name].path]
            document.nodes[node]["interpreter"] = sys.executable
        # It runs in the pipeline's own folder, so that paths are stored as the loader gives them.
        done = subprocess.run(
            list(map(str, [*command, f"--output={os.path.abspath(folder)}", "-"])),
            input=self._text(document, document.path),
            cwd=document.path.parent,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if done.returncode != 0:
            raise (PipelineError if done.returncode == 2 else DataError)(done.stderr.strip())
        if done.stderr:
            warnings.warn(PipelineWarning(done.stderr.strip()), stacklevel=2)

    def show(self) -> "subprocess.Popen[bytes]":
        """Opens a copy in the designer, and returns that process. Live objects go with it, as pickles."""
        beside = (Path(__file__).parent / "bin/headrace").resolve().parent
        program = shutil.which("headrace-designer", path=f"{beside}{os.pathsep}{os.environ.get('PATH', '')}")
        if program is None:
            raise Error(
                "headrace-designer is not on the PATH. Install it, or save() the pipeline and open it elsewhere."
            )
        target = self._copy_into(Path(tempfile.mkdtemp(prefix="headrace-")))
        # OpenCV points Qt at plug-ins of its own.
        environment = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM_PLUGIN_PATH"}
        return subprocess.Popen([program, target], env=environment, start_new_session=True)

    def __str__(self) -> str:
        """The text of its file."""
        document = self._document()
        return self._text(document, document.path)

    def __repr__(self) -> str:
        return f"<headrace.Pipeline: {' → '.join(node.name for node in self._nodes())}>"

    def _repr_svg_(self) -> str:
        kinds, wires, _, _ = outline(str(self), "")
        return notebook.graph(kinds, wires)


def _output_of(text: str, path: str) -> str:
    kinds, wires, output, _ = outline(text, path)
    ends = [node for node in kinds if all(source != node for source, _ in wires)]
    return output or (ends[0] if len(ends) == 1 else "")


def open(path: StrPath, node: str | None = None) -> Pipeline:
    """The pipeline in a file, up to its output or to `node`. Nothing in it runs until it is loaded."""
    file = _File(Path(path).absolute(), Path(path).read_text(encoding="utf-8"))
    kinds, wires, _, _ = outline(file.text, str(path))
    node = node or _output_of(file.text, str(path))
    if node not in kinds:
        raise PipelineError(f"{path}: name one of its nodes: {', '.join(kinds)}.", "invalid-pipeline")
    if kinds[node] == "consumer":
        node = next((source for source, reader in wires if reader == node), node)
    return Pipeline(_Node(kinds[node], node, {}, str(path), file.path.parent, file))


def from_dataset(dataset: Any, fields: Sequence[str] | None = None, **parameters: Any) -> Pipeline:
    """A python_dataset of a live object with __len__ and __getitem__. `fields` names a tuple's parts."""
    title = parameters.pop("title", type(dataset).__name__)
    given = {"callable": Live(lambda: dataset, _callers_place(), title), "fields": fields, "name": "dataset"}
    return Pipeline._start("python_dataset", given | parameters)

"""Finds the user's function, and the files that it comes from."""

import functools
import importlib
import inspect
import os
import pickle
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import Refusal, explain


def find_function(title: str, folder: str, remedy: str) -> tuple[Any, Any]:
    """The module and the function of `module:function` or `file.py:function`."""
    name, _, attributes = title.rpartition(":")
    if name == "__main__":
        raise Refusal(f"a worker cannot see the main program. Put {attributes} in a module, and name that.")
    started_in = os.getcwd()
    os.chdir(folder)
    sys.path[:] = [folder, *sys.path, started_in]
    file = os.path.abspath(os.path.expanduser(name)) if name.endswith(".py") else None
    if file:
        if not os.path.isfile(file):
            raise Refusal(f"the file {file} does not exist.")
        name = os.path.basename(file)[:-3]
        sys.path.insert(0, os.path.dirname(file))
    os.environ["HEADRACE_IMPORTING"] = name
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise Refusal(
                f"there is no module {error.name}, either in {folder} or installed for {sys.executable}."
            ) from None
        raise Refusal(f"{explain(error, f'importing {name}')}\nInstall it for {sys.executable}, or {remedy}") from None
    del os.environ["HEADRACE_IMPORTING"]
    file = file or os.path.join(folder, f"{name}.py")
    if os.path.isfile(file) and getattr(module, "__file__", None) != file and not hasattr(module, "__path__"):
        raise Refusal(f"Python has a module of its own called {name}, which hides {file}. Rename that file.")
    try:
        function = functools.reduce(getattr, attributes.split("."), module)
    except AttributeError:
        names = [key for key, value in vars(module).items() if inspect.isfunction(value) and value.__module__ == name]
        raise Refusal(f"{name} has no {attributes}. Its functions are: {', '.join(names[:20]) or 'none'}.") from None
    if not callable(function):
        raise Refusal(f"{title} is of type {type(function).__name__}, which cannot be called.")
    return module, function


def unpickled(file: str, folder: str) -> Any:
    """A live object, which follows the module path of the program that had it."""
    os.chdir(folder)
    if not os.path.isfile(file):
        raise Refusal(f"the file {file} does not exist.")
    with open(file, "rb") as stored:
        sys.path[:] = pickle.load(stored)
        return pickle.load(stored)


def own_files(module: Any) -> list[str]:
    """The function's module, and those of the others that are neither Python's nor installed."""
    standard = os.path.dirname(os.__file__) + os.sep
    files = [vars(each).get("__file__") for each in list(sys.modules.values()) if type(each) is type(os)]
    own = {file for file in files if file and not file.startswith(standard) and "-packages/" not in file}
    return sorted(file for file in own | {getattr(module, "__file__", None)} if file and os.path.isfile(file))

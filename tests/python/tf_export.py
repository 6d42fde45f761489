"""Runs pipelines as exported tf.data code.

As a program, it checks cases that state their elements: tf_export.py HEADRACE SUITE.jsonl ...
Each line of a suite has a `name`, a `pipeline`, and the elements to `expect` or an `error`.
"""

import importlib.util
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path


def plain(value):
    if isinstance(value, bytes):
        return value.decode()
    if hasattr(value, "tolist"):
        return plain((value.astype("float32") if value.dtype.name == "bfloat16" else value).tolist())
    return [plain(item) for item in value] if isinstance(value, list) else value


def same(got, wanted, levels=0):
    if isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(same(got[name], wanted[name], levels) for name in wanted)
    if type(got) is not type(wanted):
        return False
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(same(a, b, levels) for a, b in zip(got, wanted, strict=True))
    if isinstance(wanted, float):
        return math.isclose(got, wanted, rel_tol=1e-4, abs_tol=1e-4) or (math.isnan(got) and math.isnan(wanted))
    return abs(got - wanted) <= levels if type(wanted) is int else got == wanted


def exported(headrace, pipeline):
    script = pipeline.with_suffix(".py")
    command = [headrace, "export", pipeline, "--to", "tf.data", "-o", script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    spec = importlib.util.spec_from_file_location(f"exported_{len(sys.modules)}", script)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def elements(module):
    dataset = module.dataset()
    return [
        {name: plain(value) for name, value in element.items()}
        for _ in range(module.EPOCHS)
        for element in dataset.as_numpy_iterator()
    ]


def main():
    headrace, *suites = sys.argv[1:]
    folder = Path(tempfile.mkdtemp(prefix="tf-export-"))
    cases = [(Path(suite), json.loads(line)) for suite in suites for line in Path(suite).read_text().splitlines()]
    cases = [(suite, case) for suite, case in cases if [] in case.get("modes", [[]])]  # not those for --eager alone
    failures = 0
    for suite, case in cases:
        pipeline = folder / f"{suite.stem}-{case['name']}.json"
        case["pipeline"].setdefault("variables", {})["files"] = str(suite.resolve().parent / "files")
        pipeline.write_text(json.dumps(case["pipeline"]))
        try:
            got = elements(exported(headrace, pipeline))
            agrees = "expect" in case and same(got, case["expect"], case.get("tolerance", 0))
            problem = "" if agrees else f"gave {str(got)[:200]}"
        except Exception as error:
            problem = "" if "error" in case else str(error)[-300:]
        if problem:
            failures += 1
            print(pipeline, problem, flush=True)
    print(f"{len(cases) - failures} of {len(cases)} cases agree")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()

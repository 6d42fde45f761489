"""Words for what went wrong in the user's code."""

import re
import traceback

MOST_TRACEBACK_CHARACTERS = 8000


class Refusal(Exception):
    """Something that the user's code did, which is reported without a traceback."""


def may_want_text(error: BaseException) -> bool:
    """Whether it is how Python or a tokenizer refuses bytes in place of a str."""
    refuses = isinstance(error, (TypeError, ValueError, AttributeError))
    return refuses and not {"str", "bytes"}.isdisjoint(re.findall(r"\w+", " ".join(map(str, error.args))))


def explain(error: BaseException, title: str) -> str:
    if isinstance(error, Refusal):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith("<") and "/importlib/" not in frame.filename
    ]
    whole = "".join(report.format()).rstrip()
    if len(whole) > MOST_TRACEBACK_CHARACTERS:
        whole = f"{whole[: MOST_TRACEBACK_CHARACTERS // 2]}\n...\n{whole[-MOST_TRACEBACK_CHARACTERS // 2 :]}"
    if not report.stack and "\n" not in whole:
        return f"{title} raised {whole}"
    gist = next(line for line in report.format_exception_only() if not line.startswith(" ")).splitlines()[0]
    return f"{title} raised {gist:.300}\n{whole}"

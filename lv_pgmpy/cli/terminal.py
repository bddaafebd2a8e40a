"""What the command prints, and the library's messages in the command's terms."""

import os
import re
import sys
from collections.abc import Iterable

# Quoted names are users' own, so the first pattern keeps the others out of them.
_OPTIONS = {
    r"(?<!\w)'[^']*'": r"\g<0>",
    r"\bencoding='([\w-]+)'": r"--encoding \1",
    r"\bvariables_in_rows=True": "--variables-in rows",
    r"\bvariables_in_rows=False": "--variables-in columns",
    r"\bheader=True": "--header",
    r"\bheader=False": "--no-header",
    r"\blog='(\w+)'": r"--log \1",
    r"\b(sep|decimal|sheet|layer|rows)=(?=['\"])": r"--\1 ",
    r"\b(?<=with )(sep|decimal|sheet|layer|drop)\b(?=[.,]| or )": r"--\1",
    r"\bmapping=\{variable: concept\}": "--mapping",
    r"\bcolumns and drop\b": "--columns and --drop",
    r"^(experiment|columns|drop|sheet|layer|threshold|confidence|sep|decimal)(?= (names|must))": r"--\1",
    r"\b(?<=which )(experiment|targets)(?= names)": r"--\1",
    r"^targets(?= names .* not a column)": "--targets",
    r"^targets(?= names .* (no experiment or file|could be any))": "--target",
    r"\bvariable_types\b": "--discrete or --continuous",
    r"^expert_knowledge requires": "--require asks for",
    r"\bn_(starts|jobs|bins)\b": r"--\1",
    r"\brandom_state\b": "--seed",
    r"\bsignificance_level\b": "--alpha",
    r"\bscoring_method=": "--score ",
    r"\bscoring_method\b": "--score",
    r"\blog=True": "--log",
    r"\bmin_score\b": "--min-score",
    r"\bskip_rows\b": "--skip-rows",
    r"\bmax_indegree\b": "--max-indegree",
    r"\btabu_length\b": "--tabu-length",
    r"\bequivalent_sample_size\b": "--equivalent-sample-size",
}


def in_options(message: str) -> str:
    """A message of the library, with options in place of the parameters that it names."""

    def replace(found: re.Match[str]) -> str:
        matches = ((re.compile(pattern).match(message, found.start()), new) for pattern, new in _OPTIONS.items())
        return next(match.expand(new) for match, new in matches if match)

    return re.sub("|".join(_OPTIONS), replace, message)


def explain(problem: BaseException | str) -> str:
    """The cause of an error or a warning."""
    if isinstance(problem, OSError) and problem.strerror:
        return f"{problem.strerror}: {problem.filename}" if problem.filename else problem.strerror
    if isinstance(problem, MemoryError):
        return "There is not enough memory. Choose fewer variables with --columns, or fewer threads with --jobs."
    if isinstance(problem, ValueError | TypeError | OSError | ImportError | Warning | str):
        return in_options(str(problem))
    return f"{type(problem).__name__}: {problem} (set LV_PGMPY_DEBUG=1 for the traceback)"


def printable(text: str) -> str:
    """Text that cannot drive the terminal or break a line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def complain(kind: str, message: str) -> None:
    """Print one line on standard error."""
    print(f"lv-pgmpy: {kind}: {printable(' '.join(message.splitlines()))}", file=sys.stderr, flush=True)


def say(lines: Iterable[str]) -> None:
    """Print lines on standard output, whatever its encoding, and even if its reader has left, as `head` does."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print("\n".join(map(printable, lines)).encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

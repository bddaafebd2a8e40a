"""What `lv-pgmpy learn` prints when it has finished."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lv_pgmpy.cli.terminal import printable
from lv_pgmpy.report.findings import Findings, as_cells

_MOST_ROWS = 30


def summary(findings: Findings, folder: Path, files: list[str], skipped: list[str]) -> Iterator[str]:
    """The lines of the summary."""
    notes = findings.notes
    # Each file has a note of its own, and they must not bury the remarks that follow them.
    sources = [note for note in notes if note.startswith("Read ")]
    if len(sources) > 3:
        notes = [sources[0], f"Read {len(sources) - 1:,} more tables.", *notes[len(sources) :]]
    yield from _section("Data", [findings.data_sentence, *notes])
    yield from _table(as_cells(findings.experiments))

    yield from _section("Network", findings.network_sentences)
    if len(findings.arcs):
        arcs = findings.arcs.drop(columns="tied")
        arcs.insert(1, "", ["--" if tied else "->" for tied in findings.arcs["tied"]])
        yield from _table(as_cells(arcs), " in edges.csv")
    if findings.off_targets is not None:
        yield from _section("Off-target hits", findings.off_target_sentences)
        yield from _table(as_cells(findings.hits), " in off_targets.csv")
    if len(findings.suggestions):
        yield "Interventions that would settle most directions"
        yield from _table(as_cells(findings.suggestions))
    if findings.knowledge_matches is not None:
        yield from _section("Knowledge graph", findings.knowledge_sentences)
    if findings.scores is not None:
        yield "Against the truth"
        yield from _table(as_cells(findings.scores.reset_index()))
    yield from _section(f"Results in {folder}", [", ".join(files), *skipped])


def _section(title: str, sentences: Iterable[str]) -> Iterator[str]:
    yield title
    width = min(shutil.get_terminal_size((120, 0)).columns, 120)
    for sentence in sentences:
        yield from textwrap.wrap(
            sentence,
            width,
            initial_indent="  ",
            subsequent_indent="    ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    yield ""


def _table(rows: Sequence[Sequence[str]], rest: str = "") -> Iterator[str]:
    """A header and rows in aligned columns, or nothing if there are no rows."""
    if len(rows) == 1:
        return
    shown = [[printable(cell) for cell in row] for row in rows[: _MOST_ROWS + 1]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    for row in shown:
        yield "    " + "  ".join(map(str.ljust, row, widths)).rstrip()
    if len(rows) > len(shown):
        yield f"    and {len(rows) - len(shown):,} more{rest}"
    yield ""

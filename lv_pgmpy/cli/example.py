"""`lv-pgmpy example`: a small study to try the command on."""

import argparse
import shlex

from lv_pgmpy.cli.output import OutputFolder, add_overwrite_option
from lv_pgmpy.cli.terminal import say


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    summary = "write a simulated signalling study, and its true network, as CSV"
    parser = subparsers.add_parser("example", help=summary, description=f"W{summary[1:]}.")
    parser.add_argument("folder", metavar="DIR", help="where to write data.csv and truth.csv")
    add_overwrite_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    folder = OutputFolder(args.folder, ["data.csv", "truth.csv"], args.overwrite)

    import pandas as pd

    from lv_pgmpy.datasets import example_study
    from lv_pgmpy.exports import write_table

    study = example_study()
    targets = [",".join(map(str, study.targets[label])) for label in study.data[study.experiment]]
    with folder.writing() as draft:
        write_table(study.data.assign(target=targets), draft / "data.csv")
        write_table(pd.DataFrame(study.truth.edges, columns=["from", "to"]), draft / "truth.csv")
    data, truth, out = (shlex.quote(str(folder.path / name)) for name in ("data.csv", "truth.csv", "results"))
    say(
        [
            f"Wrote {data} ({len(study.data):,} rows, {len(study.targets)} experiments) and {truth}. Next:",
            f"  lv-pgmpy learn {data} --experiment experiment --targets target --truth {truth} --out {out}",
        ]
    )

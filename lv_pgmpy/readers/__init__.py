"""Reading experiments and plain tables from the files that laboratories have."""

from lv_pgmpy.readers.experiments import Experiments, read_experiments
from lv_pgmpy.readers.table import read_table

__all__ = ["Experiments", "read_experiments", "read_table"]

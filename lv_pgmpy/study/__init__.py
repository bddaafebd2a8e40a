"""The one place where input is validated and encoded."""

from lv_pgmpy.study.build import Table, make_study
from lv_pgmpy.study.columns import VariableTypes
from lv_pgmpy.study.study import DataWarning, Study

__all__ = ["DataWarning", "Study", "Table", "VariableTypes", "make_study"]

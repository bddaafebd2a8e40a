"""The rival methods as estimators, and the head-to-head study.

causal-learn and gies come with the ``baselines`` extra, and are imported only by the methods that need them.
"""

from lv_pgmpy.baselines.comparison import compare, summarize
from lv_pgmpy.baselines.gds import GDS
from lv_pgmpy.baselines.ges import GES
from lv_pgmpy.baselines.gies import GIES
from lv_pgmpy.baselines.icp import ICP
from lv_pgmpy.baselines.pc import JCI, PC
from lv_pgmpy.baselines.simy import Simy

__all__ = ["GDS", "GES", "GIES", "ICP", "JCI", "PC", "Simy", "compare", "summarize"]

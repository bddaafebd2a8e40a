"""Studies whose true network is known: simulated, classic and real."""

from lv_pgmpy.datasets.dataset import Dataset
from lv_pgmpy.datasets.networks import list_networks, load_network, random_network
from lv_pgmpy.datasets.simulator import REGIMES, simulate

__all__ = ["REGIMES", "Dataset", "list_networks", "load_network", "random_network", "simulate"]

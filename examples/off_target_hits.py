"""Find what an inhibitor hit besides its target."""

from lv_pgmpy import PartialPooling
from lv_pgmpy.datasets import example_study
from lv_pgmpy.plots import plot_off_targets

study = example_study()
model = PartialPooling().fit(study.data, experiment="experiment", targets=study.targets)

hits = model.off_targets_.stack()
print(hits[hits > 0.5])
print("The simulation hid:", {label: names for label, names in study.hidden.items() if names})
plot_off_targets(model).savefig("off_targets.png")

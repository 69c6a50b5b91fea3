from rltui.algorithms.tabular.settings import declare_tabular_algorithm
from rltui.core.settings import Setting

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "DynaQ",
    Setting(
        "planning_steps",
        "planning steps",
        10,
        "Remembered steps that are learnt from again after each real one.",
        high=500,
        scale="log",
        min_nonzero=1,
        main=True,
    ),
    Setting(
        "outcomes_kept",
        "outcomes kept",
        16,
        "How many results of each state and action are remembered. 1 is enough where nothing is random.",
        low=1,
        high=256,
        scale="log",
        live=False,
    ),
    name="dyna-q",
    title="Dyna-Q",
    description="Q-learning that also learns a model from what happened, and plans with it between real steps.",
    sort_order=16,
)

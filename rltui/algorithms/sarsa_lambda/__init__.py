from rltui.algorithms.tabular.settings import declare_tabular_algorithm
from rltui.core.settings import Setting

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "SarsaLambda",
    Setting(
        "trace_decay",
        "trace λ",
        0.8,
        "How far back a TD error reaches: 0 is SARSA, and 1 is near Monte Carlo.",
        main=True,
    ),
    name="sarsa-lambda",
    title="SARSA(λ)",
    description="SARSA whose TD error also updates earlier steps, along a decaying eligibility trace.",
    sort_order=15,
)

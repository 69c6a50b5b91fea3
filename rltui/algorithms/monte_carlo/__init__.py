from rltui.algorithms.tabular.settings import declare_tabular_algorithm

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "MonteCarlo",
    bootstraps=False,
    name="monte-carlo",
    title="Monte Carlo",
    description="Waits for the end of an episode, then moves each value towards the return that really followed.",
    sort_order=14,
)

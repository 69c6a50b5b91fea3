from rltui.algorithms.tabular.settings import declare_tabular_algorithm

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "ExpectedSarsa",
    name="expected-sarsa",
    title="Expected SARSA",
    description="Like SARSA, but averages over all the next actions that it might take, which removes that noise.",
    sort_order=12,
)

from rltui.algorithms.tabular.settings import declare_tabular_algorithm

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "Sarsa",
    name="sarsa",
    title="SARSA",
    description="Like Q-learning, but counts the next action that it really takes, "
    "so it learns what exploring costs and keeps away from edges.",
    sort_order=11,
)

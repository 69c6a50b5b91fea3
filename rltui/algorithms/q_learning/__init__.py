from rltui.algorithms.tabular.settings import declare_tabular_algorithm

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "QLearning",
    name="q-learning",
    title="Q-learning",
    description="Keeps a value for every state and action, and moves each towards the reward "
    "plus the best value of the next state.",
    sort_order=10,
)

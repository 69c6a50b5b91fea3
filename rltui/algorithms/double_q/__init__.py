from rltui.algorithms.tabular.settings import declare_tabular_algorithm

ALGORITHM = declare_tabular_algorithm(
    __name__,
    "DoubleQ",
    name="double-q",
    title="Double Q",
    description="Two tables: one picks the best next action and the other values it, which avoids maximization bias.",
    sort_order=13,
    revision=1,
)

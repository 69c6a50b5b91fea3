from rltui.algorithms import planning
from rltui.algorithms.base import Algorithm, get_presets_path
from rltui.algorithms.settings import GAMMA
from rltui.core.settings import Setting

ALGORITHM = Algorithm(
    name="policy-iteration",
    title="Policy iteration",
    family="plan",
    description="Given the rules, works out its present policy's values, switches to the best actions, and repeats.",
    learner=f"{__name__}.learner:PolicyIteration",
    settings=(
        GAMMA,
        Setting(
            "evaluation_sweeps",
            "sweeps a policy",
            10,
            "The most sweeps spent on one policy's values before it is improved. With 1, this is value iteration.",
            low=1,
            high=10_000,
            scale="log",
            main=True,
        ),
    ),
    presets=(get_presets_path(planning.__name__),),
    get_incompatibility=planning.require_model,
    steps_env=False,
    sort_order=31,
)

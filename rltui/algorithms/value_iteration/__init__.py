from rltui.algorithms import planning
from rltui.algorithms.base import Algorithm, get_presets_path
from rltui.algorithms.settings import GAMMA

ALGORITHM = Algorithm(
    name="value-iteration",
    title="Value iteration",
    family="plan",
    description="Given the rules, sweeps over every state and sets its value to that of its best action.",
    learner=f"{__name__}.learner:ValueIteration",
    settings=(GAMMA,),
    presets=(get_presets_path(planning.__name__),),
    get_incompatibility=planning.require_model,
    steps_env=False,
    sort_order=30,
)

from dataclasses import replace

from rltui.algorithms.base import Algorithm, accept_any_actions, get_presets_path
from rltui.algorithms.deep.settings import POLICY_GRADIENT, ROLLOUT
from rltui.core.settings import Setting

WHOLE_EPISODES = replace(
    ROLLOUT, help="The fewest steps between two updates. Each environment must also end an episode."
)

ALGORITHM = Algorithm(
    name="reinforce",
    revision=1,
    title="REINFORCE",
    family="policy",
    description="Plays whole episodes, then makes each action likelier in proportion to the return that followed it.",
    learner=f"{__name__}.learner:Reinforce",
    settings=(
        *(WHOLE_EPISODES if setting is ROLLOUT else setting for setting in POLICY_GRADIENT),
        Setting(
            "baseline",
            "baseline",
            True,
            "Subtract a learnt value of the state from each return, which lowers the variance of the gradient.",
            live=False,
            main=True,
        ),
    ),
    presets=(get_presets_path(__name__),),
    get_incompatibility=accept_any_actions,
    has_action_heads=True,
    sort_order=110,
)

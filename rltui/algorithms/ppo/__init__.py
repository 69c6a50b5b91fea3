from rltui.algorithms.base import Algorithm, accept_any_actions, get_presets_path
from rltui.algorithms.deep.settings import ADVANTAGES, POLICY_GRADIENT
from rltui.core.settings import Setting

ALGORITHM = Algorithm(
    name="ppo",
    title="PPO",
    family="policy",
    description="An actor-critic that learns from each rollout several times, but limits how far the policy moves.",
    learner=f"{__name__}.learner:PPO",
    settings=(
        *POLICY_GRADIENT,
        Setting(
            "clip",
            "clip",
            0.2,
            "How far one rollout may move an action's probability, as a fraction of it.",
            low=0.01,
            high=10,
            scale="log",
            main=True,
        ),
        Setting("epochs", "epochs", 4, "How many times each rollout is learnt from.", low=1, high=50),
        Setting(
            "minibatches",
            "minibatches",
            1,
            "How many random parts each epoch is cut into.",
            low=1,
            high=64,
            scale="log",
        ),
        *ADVANTAGES,
    ),
    presets=(get_presets_path(__name__),),
    get_incompatibility=accept_any_actions,
    has_action_heads=True,
    sort_order=130,
)

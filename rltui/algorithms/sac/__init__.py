from rltui.algorithms.base import Algorithm, get_presets_path, require_continuous_actions
from rltui.algorithms.deep.settings import BATCH_SIZE, BUFFER_SIZE, LEARNING_RATE, NETWORK, OFF_POLICY, TWIN_CRITIC
from rltui.algorithms.settings import GAMMA
from rltui.core.settings import Setting, require_value

ALGORITHM = Algorithm(
    name="sac",
    title="SAC",
    family="policy",
    description="An actor-critic for continuous actions that learns from a replay buffer, with a bonus for entropy.",
    learner=f"{__name__}.learner:SAC",
    settings=(
        LEARNING_RATE,
        GAMMA,
        Setting(
            "entropy_bonus",
            "entropy bonus",
            0.02,
            "What randomness is worth beside the scaled reward, at first.",
            low=1e-5,
            high=10,
            scale="log",
            main=True,
        ),
        Setting(
            "tune_entropy", "tune the bonus", True, "Raise or lower the bonus to keep the policy at the target entropy."
        ),
        Setting(
            "target_entropy",
            "target entropy",
            -1.0,
            "How random the policy should stay, for each component of the action.",
            low=-5,
            high=0.5,
            condition=require_value("tune_entropy", True),
        ),
        *TWIN_CRITIC,
        *OFF_POLICY,
        BATCH_SIZE,
        BUFFER_SIZE,
        *NETWORK,
    ),
    presets=(get_presets_path(__name__),),
    get_incompatibility=require_continuous_actions,
    sort_order=140,
)

from rltui.algorithms.base import Algorithm, get_presets_path, require_continuous_actions
from rltui.algorithms.deep.settings import BATCH_SIZE, BUFFER_SIZE, LEARNING_RATE, NETWORK, OFF_POLICY, TWIN_CRITIC
from rltui.algorithms.settings import GAMMA
from rltui.core.settings import Setting

ALGORITHM = Algorithm(
    name="td3",
    title="TD3",
    family="policy",
    description="A deterministic actor follows its critic's gradient, and explores by adding noise to its actions.",
    learner=f"{__name__}.learner:TD3",
    settings=(
        LEARNING_RATE,
        GAMMA,
        Setting(
            "exploration_noise",
            "action noise",
            0.2,
            "The standard deviation of the noise added to actions, as a fraction of half their range.",
            main=True,
        ),
        Setting(
            "target_noise",
            "target noise",
            0.2,
            "Noise on the target's action, so that the actor cannot exploit a narrow peak of the critics.",
        ),
        *TWIN_CRITIC,
        *OFF_POLICY,
        BATCH_SIZE,
        BUFFER_SIZE,
        *NETWORK,
    ),
    presets=(get_presets_path(__name__),),
    get_incompatibility=require_continuous_actions,
    sort_order=150,
)

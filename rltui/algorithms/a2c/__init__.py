from rltui.algorithms.base import Algorithm, accept_any_actions, get_presets_path
from rltui.algorithms.deep.settings import ADVANTAGES, POLICY_GRADIENT

ALGORITHM = Algorithm(
    name="a2c",
    title="A2C",
    family="policy",
    description="An actor chooses and a critic judges: actions that beat the critic's guess become likelier.",
    learner=f"{__name__}.learner:A2C",
    settings=(*POLICY_GRADIENT, *ADVANTAGES),
    presets=(get_presets_path(__name__),),
    get_incompatibility=accept_any_actions,
    has_action_heads=True,
    sort_order=120,
)

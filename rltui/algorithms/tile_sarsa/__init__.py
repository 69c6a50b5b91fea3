from dataclasses import replace

from rltui.algorithms.base import Algorithm, get_presets_path
from rltui.algorithms.settings import EPSILON, GAMMA, LEARNING_RATE
from rltui.algorithms.tabular.settings import ADAPT_RANGES, BINS, CENTER_VALUES, INITIAL_Q, RANGES
from rltui.core.settings import CONTINUOUS_OBSERVATIONS, Setting

ALGORITHM = Algorithm(
    name="tile-sarsa",
    title="Tile SARSA",
    family="linear",
    description="SARSA on several coarse grids laid over each other, so that near states share most of what is learnt.",
    learner=f"{__name__}.learner:TileSarsa",
    settings=(
        LEARNING_RATE,
        GAMMA,
        *EPSILON,
        Setting(
            "tilings",
            "tilings",
            8,
            "How many shifted grids there are. With one, this is a plain table.",
            low=1,
            high=64,
            scale="log",
            live=False,
            main=True,
            condition=CONTINUOUS_OBSERVATIONS,
        ),
        replace(BINS, label="tiles an axis"),
        RANGES,
        ADAPT_RANGES,
        INITIAL_Q,
        CENTER_VALUES,
    ),
    presets=(get_presets_path(__name__),),
    supports_preview=True,
    sort_order=50,
)

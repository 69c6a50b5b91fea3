"""The definition of rltui/Canteen-v0."""

from rltui.core.settings import EnvProperties
from rltui.core.tasks.definition import EnvDefinition

GAMMA = 0.9
STATES = ("crowded", "moderate", "empty")

ENVIRONMENTS = (
    EnvDefinition(
        id="rltui/Canteen-v0",
        title="Canteen",
        shape_label="3→3",
        description="Look for a seat at lunch: wait by the kitchen, scan the tables, or wait by the door. "
        "What pays depends on how full the room is. The whole Q-table is nine numbers.",
        properties=EnvProperties(has_model=True),
        package=__name__,
        sort_order=110,
        action_names=("kitchen", "scan", "door"),
        state_names=STATES,
        steps_per_second=2,
        defaults={"gamma": GAMMA, "reward_scale": 0.1},
        registration={"entry_point": f"{__name__}.env:Canteen", "max_episode_steps": 20},
    ),
)

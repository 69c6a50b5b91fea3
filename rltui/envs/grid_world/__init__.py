"""The definition of rltui/GridWorld-v0."""

from typing import Any

from rltui.core.settings import EnvProperties, Setting
from rltui.core.tasks.definition import EnvDefinition
from rltui.envs.grid_world import editing, maps, sizing


def validate_slip(value: Any) -> Any:
    """Validate `value`: a probability, or "map" for the map's own slip probability."""
    return value if value == "map" else Setting("slip", "", 0.0, "").validate_value(value)


ENVIRONMENTS = (
    EnvDefinition(
        id=maps.ENV_ID,
        title="GridWorld",
        shape_label="map",
        description="Find the way to a goal, around walls and pits. The map is a text file that sets the rewards, "
        "the slip and the wind; four classics are included.",
        properties=EnvProperties(has_model=True),
        package=__name__,
        sort_order=130,
        action_names=("up", "right", "down", "left"),
        steps_per_second=6,
        options=(
            Setting(
                "map",
                "map",
                "4x3",
                "The arrows choose a classic; Enter takes a file of your own.",
                choices=maps.BUILT_IN_MAPS,
                validator=maps.embed_map,
                main=True,
            ),
            Setting(
                "slip",
                "slip",
                "map",
                "The probability that a move goes sideways, in place of the map's own.",
                choices=("map", 0.0, 0.1, 0.2, 0.4, 0.6),
                validator=validate_slip,
            ),
            Setting("windy", "wind", True, "Whether the map's wind, if it has any, blows."),
        ),
        compiled_arguments=frozenset({"map", "slip", "windy"}),
        get_scaled_defaults=sizing.get_scaled_defaults,
        get_goal_states=lambda env: env.goal_states,
        editor=editing.EDITOR,
        registration={"entry_point": f"{__name__}.env:GridWorld"},
    ),
)

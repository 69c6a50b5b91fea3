"""The definition of Blackjack-v1."""

from rltui.core.settings import EnvProperties, Setting, require_value
from rltui.core.spaces import Axis
from rltui.core.tasks.definition import EnvDefinition

ENVIRONMENTS = (
    EnvDefinition(
        id="Blackjack-v1",
        title="Blackjack",
        shape_label="3→2",
        description="Take cards to beat the dealer without passing 21. A win pays 1 and a loss costs 1. "
        "A soft hand holds an ace that counts 11. Even perfect play loses a little.",
        properties=EnvProperties(has_model=True),
        package=__name__,
        sort_order=60,
        axes=(Axis("hand", 0, 31, True), Axis("dealer", 0, 10, True), Axis("soft", 0, 1, True)),
        action_names=("stick", "hit"),
        steps_per_second=1,
        default_view="policy",
        reward_threshold=-0.05,
        success_threshold=1,
        options=(
            Setting("sab", "textbook rules", True, "As in Sutton and Barto: 21 in two cards beats any longer 21."),
            Setting(
                "natural",
                "naturals pay 1.5",
                False,
                "Winning with 21 in two cards pays 1.5.",
                condition=require_value("sab", False),
            ),
        ),
        compiled_arguments=frozenset({"sab", "natural"}),
        defaults={"gamma": 1.0},
    ),
)

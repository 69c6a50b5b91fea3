"""BipedalWalker with episodes that depend only on their seed and actions."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.box2d.bipedal_walker import BipedalWalker


class ReproducibleBipedalWalker(BipedalWalker):
    """Starts each episode in a new Box2D world.

    Gymnasium reuses one world, whose internal state makes an episode depend on the earlier ones. A resumed run
    replays only the current episode, so it would diverge.
    """

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._destroy()  # type: ignore[no-untyped-call]  # The bodies must be destroyed by their own world.
        self.world = type(self.world)()
        return super().reset(seed=seed, options=options)


def make_env(**env_args: Any) -> gym.Env[Any, Any]:
    """Create BipedalWalker-v3 as registered, with its time limit and threshold, from the class above."""
    spec = replace(gym.spec("BipedalWalker-v3"), entry_point=f"{__name__}:{ReproducibleBipedalWalker.__name__}")
    return gym.make(spec, disable_env_checker=True, **env_args)

"""`rltui replay`."""

from argparse import Namespace

from rltui.cli.app_launcher import launch_app
from rltui.storage import paths
from rltui.tui.screens.checkpoint_grid import CheckpointGridScreen
from rltui.tui.screens.replay import ReplayScreen
from rltui.tui.state.replay_agent import load_replay_agent


def run_replay(options: Namespace) -> int:
    """Replay the agent in `options.file`, or with `options.episodes` several of its checkpoints side by side."""
    agent = load_replay_agent(paths.require_agent(options.file), options.allowed_env, options.best)
    if options.episodes is None:
        result = launch_app(lambda: ReplayScreen(agent), options)
    else:
        result = launch_app(lambda: CheckpointGridScreen(agent.task, agent.checkpoints, options.episodes), options)
    return result.exit_status

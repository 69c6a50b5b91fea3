"""The data that the replay screen needs from a run or an agent file."""

from dataclasses import dataclass
from pathlib import Path

from rltui.core.metrics.history import VisitCounts
from rltui.core.tasks.task import Task
from rltui.policies.base import Policy
from rltui.run.checkpoints import Checkpoint


@dataclass(frozen=True)
class ReplayAgent:
    """A policy to replay on `task`, with its run's visit counts and checkpoints."""

    name: str
    task: Task
    policy: Policy
    visit_counts: VisitCounts
    checkpoints: tuple[Checkpoint, ...] = ()


def load_replay_agent(path: Path, allowed_env: str | None, best: bool = False) -> ReplayAgent:
    """Load the agent file `path`, and its policy's kernels.

    Args:
        path: The agent file.
        allowed_env: The user-defined environment whose code the file may import.
        best: Whether to load the best-scoring policy instead of the final one.
    """
    from rltui.storage.agent_file import AgentFile

    agent_file = AgentFile(path)
    policy = agent_file.load_policy(best)
    policy.load_kernels()
    summary, task = agent_file.summary, agent_file.create_evaluator(allowed_env).task
    final = Checkpoint(summary.steps, summary.episodes, summary.score, agent_file.load_policy())
    earlier = (checkpoint for checkpoint in agent_file.load_checkpoints() if checkpoint.steps < final.steps)
    visit_counts = policy.get_visit_counts() or agent_file.load_visit_counts()
    return ReplayAgent(summary.name, task, policy, visit_counts, (*earlier, final))

"""What the dynamic programming algorithms share. They read the environment's MDP, and never step it."""

from rltui.core.settings import EnvProperties


def require_model(properties: EnvProperties) -> str | None:
    """An `Algorithm.get_incompatibility` that rejects environments without a known MDP."""
    if properties.has_model:
        return None
    return (
        f"needs a model, and {properties.missing_model_reason}" if properties.missing_model_reason else "needs a model"
    )

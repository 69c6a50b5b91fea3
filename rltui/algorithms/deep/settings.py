"""Settings that the deep learners share."""

from dataclasses import replace

from rltui.algorithms import settings as common_settings
from rltui.core.settings import CONTINUOUS_OBSERVATIONS, Condition, Setting, require_value

MAX_GRADIENT_STEPS = 64

LEARNING_RATE = replace(
    common_settings.LEARNING_RATE,
    label="learning rate",
    default=1e-3,
    low=1e-6,
    high=10,
    help="How far each gradient step moves the network's weights.",
)
NETWORK = (
    Setting(
        "learning_rate_half_life",
        "rate halves in",
        0,
        "The learning rate halves over this many steps, down to a fiftieth, so that a good policy settles.",
        high=10**9,
        scale="log",
        min_nonzero=1000,
        zero_label="never",
    ),
    *common_settings.add_condition(
        Condition("--network is not given", lambda values, _: not values["network"]),
        (
            Setting("width", "layer width", 64, "Units in each hidden layer.", 2, 2048, "log", live=False),
            Setting("layers", "hidden layers", 2, "How many hidden layers the network has.", high=6, live=False),
        ),
    ),
    Setting(
        "network",
        "network",
        "",
        "The name of your own network factory.",
        live=False,
        condition=Condition("--network is given", lambda values, _: bool(values["network"])),
    ),
    Setting(
        "scale_inputs",
        "scale inputs",
        True,
        "Bring every observed number to about -1 to 1, so that a small one is not drowned out.",
        live=False,
        condition=CONTINUOUS_OBSERVATIONS,
    ),
    Setting(
        "normalize_observations",
        "running inputs",
        False,
        "Scale inputs by their running mean and standard deviation, instead of by fixed ranges.",
        live=False,
        condition=CONTINUOUS_OBSERVATIONS & require_value("scale_inputs", True),
    ),
    Setting(
        "normalize_rewards",
        "running rewards",
        False,
        "Scale the rewards that the network learns from by the running standard deviation of the return.",
        live=False,
    ),
    Setting(
        "reward_scale",
        "reward scale",
        1.0,
        "Multiplies the rewards that the network learns from. What is shown stays in the reward's own units.",
        low=1e-4,
        high=1000,
        scale="log",
        live=False,
        condition=require_value("normalize_rewards", False),
        implies={"normalize_rewards": False},
    ),
    Setting(
        "copies",
        "parallel envs",
        1,
        "How many parallel environments are stepped together.",
        low=1,
        high=1024,
        scale="log",
        live=False,
    ),
)

BATCH_SIZE = Setting(
    "batch_size",
    "batch size",
    64,
    "How many steps from the replay buffer each update learns from.",
    low=1,
    high=8192,
    scale="log",
)
BUFFER_SIZE = Setting(
    "buffer_size",
    "buffer size",
    50_000,
    "How many of the latest steps the replay buffer holds.",
    low=10,
    high=10**7,
    scale="log",
    live=False,
)
HOLD_RANDOM = Setting(
    "hold_random",
    "hold random",
    1,
    "A random choice is kept for up to this many steps, which travels further than jittering.",
    low=1,
    high=200,
    scale="log",
)
OFF_POLICY = (
    Setting(
        "n_step",
        "n-step",
        1,
        "How many real rewards a target adds up before it trusts the network.",
        low=1,
        high=20,
        main=True,
    ),
    Setting(
        "warmup",
        "first update at",
        500,
        "How many steps are collected before learning begins.",
        high=10**6,
        scale="log",
        min_nonzero=10,
    ),
    Setting(
        "updates_per_tick",
        "gradient steps",
        1.0,
        "Gradient steps for each vector step, which is one step of every parallel environment.",
        low=0.01,
        high=MAX_GRADIENT_STEPS,
        scale="log",
    ),
    Setting(
        "overlap_updates",
        "overlap updates",
        False,
        "Update the networks while workers step the environments, from a buffer that is one step older.",
        live=False,
    ),
    HOLD_RANDOM,
)
TWIN_CRITIC = (
    Setting(
        "tau",
        "target rate τ",
        0.05,
        "How far the target networks move towards the trained ones at each update.",
        low=1e-3,
        scale="log",
        main=True,
    ),
    Setting("policy_delay", "policy delay", 1, "Critic updates for each actor update.", low=1, high=10),
)

ROLLOUT = Setting(
    "rollout",
    "rollout",
    32,
    "How many steps each parallel environment takes between two updates.",
    low=1,
    high=4096,
    scale="log",
    live=False,
)
POLICY_GRADIENT = (
    LEARNING_RATE,
    common_settings.GAMMA,
    Setting(
        "entropy_bonus",
        "entropy bonus",
        0.0,
        "Rewards a policy for staying undecided, which keeps it exploring.",
        scale="log",
        min_nonzero=1e-4,
        zero_label="off",
        main=True,
    ),
    ROLLOUT,
    Setting(
        "initial_spread",
        "initial std",
        0.6,
        "The standard deviation of actions at first, as a fraction of half their range.",
        low=0.01,
        high=3,
        scale="log",
        live=False,
        condition=Condition(
            "the actions are continuous",
            lambda _, properties: properties.continuous_actions or properties.has_hybrid_actions,
        ),
    ),
    Setting(
        "largest_gradient",
        "clip gradient at",
        0.0,
        "A gradient with a larger norm is scaled down to this.",
        high=100,
        scale="log",
        min_nonzero=0.01,
        zero_label="off",
        live=False,
    ),
    HOLD_RANDOM,
    *NETWORK,
)
ADVANTAGES = (
    Setting(
        "gae_lambda",
        "advantage λ",
        0.95,
        "Near 0, advantages lean on the critic; near 1, on the real rewards.",
        scale="near-one",
        min_nonzero=0.01,
        main=True,
    ),
    Setting(
        "normalise_advantages",
        "normalise",
        True,
        "Rescale each batch of advantages to mean 0, variance 1.",
    ),
)

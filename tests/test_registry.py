import tomllib

import pytest

from rltui import registry
from rltui.core.errors import InputError
from rltui.run.config import Budget, create_config, get_settings


def iterate_preset_configs():
    for env in registry.get_env_definitions().values():
        for algorithm in registry.get_algorithms().values():
            if not registry.get_incompatibility(env, algorithm):
                yield from (
                    create_config(env, algorithm.name, preset=name) for name in registry.get_presets(env, algorithm)
                )


def test_registry_discovers_built_in_envs_and_algorithms():
    assert {"CartPole-v1", "MountainCar-v0", "FrozenLake-v1", "FrozenLake8x8-v1"} <= set(registry.get_env_definitions())
    assert {"q-learning", "dqn"} <= set(registry.get_algorithms())


@pytest.mark.parametrize(
    ("name", "expected_id"),
    [("cartpole", "CartPole-v1"), ("FROZENLAKE-V1", "FrozenLake-v1"), ("frozenlake8x8", "FrozenLake8x8-v1")],
)
def test_env_lookup_ignores_case_and_missing_version(name, expected_id):
    assert registry.get_env_definition(name).id == expected_id


@pytest.mark.parametrize(
    ("env", "algorithm", "preset", "message"),
    [
        ("CartPol-v1", "dqn", "tuned", "did you mean CartPole-v1"),
        ("CartPole-v1", "q-lerning", "tuned", "did you mean q-learning"),
        ("CartPole-v1", "dqn", "fastest", "no preset 'fastest'; it has tuned"),
        ("Pendulum-v1", "dqn", "tuned", "needs discrete actions"),
    ],
)
def test_unknown_or_incompatible_choice_error_suggests_alternative(env, algorithm, preset, message):
    with pytest.raises(InputError, match=message):
        create_config(env, algorithm, preset=preset)


def test_only_tutorial_preset_uses_termination_penalty():
    assert {config.preset for config in iterate_preset_configs() if config.params.get("termination_penalty")} == {
        "tutorial"
    }


@pytest.mark.parametrize("algorithm", registry.get_algorithms())
def test_settings_have_unique_names_help_text_and_valid_defaults(algorithm):
    settings = get_settings(registry.get_algorithm(algorithm))
    names = [setting.name for setting in settings]
    assert len(set(names)) == len(names)
    assert "gamma" in names
    for setting in settings:
        assert setting.help.endswith(".")
        assert setting.validate_value(setting.default) == setting.default


@pytest.mark.parametrize("algorithm", registry.get_algorithms())
def test_presets_use_exact_env_ids(algorithm):
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in registry.get_algorithm(algorithm).presets]
    env_ids = {env for presets in files for sections in presets.values() for env in sections if not env.islower()}
    assert {env for env in env_ids if registry.get_env_definition(env).id != env} == set()


PER_EPISODE_SCHEDULE = {
    "epsilon_schedule": "exponential",
    "epsilon_per": "episode",
    "epsilon_start": 1,
    "epsilon_end": 0.01,
}


def test_q_learning_tutorial_preset_matches_published_settings():
    config = create_config("CartPole-v1", "q-learning", preset="tutorial")
    published = PER_EPISODE_SCHEDULE | {
        "epsilon_decay": 0.995,
        "learning_rate": 0.1,
        "learning_rate_decay": 0,
        "gamma": 0.99,
    }
    assert {name: config.params[name] for name in published} == published
    assert (config.params["initial_q"], 1 - config.params["termination_penalty"]) == (0, -100)
    assert config.budget == Budget(episodes=5000)


def test_dqn_tutorial_preset_matches_published_settings():
    config = create_config("MountainCar-v0", "dqn", preset="tutorial")
    published = PER_EPISODE_SCHEDULE | {"epsilon_decay": 0.9995, "learning_rate": 0.0005, "learning_rate_half_life": 0}
    published |= {"width": 64, "layers": 2, "scale_inputs": False, "reward_scale": 1, "dueling": False, "gamma": 0.99}
    published |= {"batch_size": 64, "buffer_size": 2000, "copies": 1, "updates_per_tick": 1, "hold_random": 1}
    published |= {"target_every": 10, "target_per": "episode", "double": False, "n_step": 1}
    assert {name: config.params[name] for name in published} == published
    assert config.budget == Budget(episodes=2000)

"""The training loop and its callbacks."""

import gymnasium as gym
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

from rltui.core.errors import InputError, RunError
from rltui.run.callbacks import Callback, ProgressCallback, StopOnRewardThreshold
from rltui.run.config import Budget, create_config
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from tests.support.runs import compute_fingerprint


class RecordingCallback(Callback):
    def __init__(self, stop_step=None):
        self.stop_step = stop_step
        self.evaluations, self.metrics, self.end_count = [], [], 0

    def on_metrics(self, step, values):
        self.metrics.append((step, dict(values)))

    def on_evaluation(self, result):
        self.evaluations.append(result)
        return result.steps != self.stop_step

    def on_training_end(self):
        self.end_count += 1


def create_run(env="CartPole-v1", steps=3500, **options):
    return Run(create_config(env, "q-learning", params={"evaluate_every": 1000}, budget=Budget(steps), **options))


def test_callback_receives_every_evaluation_and_does_not_affect_training():
    observed, unobserved, callback = create_run(), create_run(), RecordingCallback()
    TrainingLoop(observed, [callback], final_evaluation=True).run_to_end()
    TrainingLoop(unobserved).run_to_end()

    sizes = [(result.steps, result.episode_count) for result in callback.evaluations]
    assert sizes == [(1000, 10), (2000, 10), (3000, 10), (3500, 100)]
    assert callback.end_count == 1
    assert unobserved.full_evaluation is None
    assert compute_fingerprint(observed) == compute_fingerprint(unobserved)


def test_metrics_are_means_of_the_last_hundred_episodes():
    run, callback = create_run(steps=10_000), RecordingCallback()
    TrainingLoop(run, [callback]).run_to_end()

    (step, values), episodes = callback.metrics[-1], run.get_history().episodes
    assert step == 10_000
    assert 100 < run.episodes < 2048
    assert values["rollout/ep_rew_mean"] == pytest.approx(episodes.mean_returns[-100:].mean())
    assert values["eval/mean_reward"] == callback.evaluations[-1].value
    assert values.keys() >= {"train/loss", "rollout/ep_len_mean", "rollout/exploration_rate"}


def test_false_from_on_evaluation_ends_training_after_notifying_every_callback():
    run, callbacks = create_run(), [RecordingCallback(stop_step=2000), RecordingCallback()]
    TrainingLoop(run, callbacks, final_evaluation=True).run_to_end()

    assert (run.steps, run.full_evaluation.steps) == (2000, 2000)
    assert callbacks[0].evaluations == callbacks[1].evaluations
    assert [callback.end_count for callback in callbacks] == [1, 1]


@pytest.mark.parametrize(("env", "is_evaluated"), [("CartPole-v1", True), ("gymnasium:CartPole-v1", False)])
def test_interruption_skips_the_final_evaluation_unless_compiled(env, is_evaluated):
    run = create_run(env, steps=10**12)
    callback = ProgressCallback(lambda _: None, is_cancelled=lambda: run.steps > 0)
    TrainingLoop(run, [callback], final_evaluation=True).run_to_end(chunk_seconds=0)

    assert run.steps == 1
    assert run.has_full_evaluation == is_evaluated


def test_stop_on_reward_threshold_confirms_with_a_full_evaluation_that_stays_off_the_curve():
    run = create_run(solved_at=5)
    TrainingLoop(run, [StopOnRewardThreshold(run)]).run_to_end()
    assert run.steps == 1000

    TrainingLoop(run, [StopOnRewardThreshold(run)]).run_to_end()
    assert run.steps == 1000

    TrainingLoop(run).advance(Budget(1500))
    TrainingLoop(run, [StopOnRewardThreshold(run)]).run_to_end()
    assert (run.steps, run.full_evaluation.steps) == (2000, 2000)
    assert [result.episode_count for result in run.get_history().evaluations] == [100, 10]


def test_stop_on_reward_threshold_requires_a_threshold():
    with pytest.raises(InputError, match="--solved-at"):
        StopOnRewardThreshold(create_run(CartPoleEnv))


def test_on_training_end_is_called_once_after_a_failure():
    class FailingWrapper(gym.Wrapper):
        has_failed = False

        def step(self, action):
            if FailingWrapper.has_failed:
                raise OSError("disconnected")
            return super().step(action)

    run, callback = create_run(lambda: FailingWrapper(gym.make("CartPole-v1"))), RecordingCallback()
    FailingWrapper.has_failed = True
    with pytest.raises(RunError, match="disconnected"):
        TrainingLoop(run, [callback]).run_to_end()
    assert callback.end_count == 1

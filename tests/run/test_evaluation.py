from rltui.run import evaluation
from rltui.run.run import Run
from tests.support import toys
from tests.support.runs import make_default_config


def test_slow_evaluation_reports_episode_progress(monkeypatch):
    monkeypatch.setattr(evaluation, "PROGRESS_DELAY_SECONDS", 0)
    run = Run(make_default_config(lambda: toys.OneState(1.0, terminal=True), "q-learning"))
    counts = [run.evaluator.progress for _ in run.evaluate_in_chunks()]
    assert (counts[0], counts[-1], run.evaluator.progress) == ((1, 100), (100, 100), None)

from rltui.run.config import Budget
from rltui.run.run import Run
from rltui.run.training_loop import TrainingLoop
from rltui.session.trainer import Trainer
from tests.support.runs import make_small_config


def test_resuming_during_final_evaluation_does_not_extend_budget():
    trainer = Trainer("max", print)
    trainer.open_run(lambda: Run(make_small_config(steps=150, evaluate_every=150)))
    while trainer.run.steps < 150:
        TrainingLoop(trainer.run).advance(max_seconds=0)
    assert not trainer.run.finished
    trainer.start_training()
    assert trainer.run.budget == Budget(150)

"""What is truncated and what is preserved on a small canvas."""

from rltui.charts.environment import draw_environment
from rltui.charts.heatmap_cells import HeatmapData, HeatmapView
from rltui.charts.q_table import draw_q_table
from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import Canvas
from rltui.run.config import create_config
from rltui.run.episode_runner import EpisodeRunner
from rltui.run.run import Run
from rltui.tui.widgets.bars import HintBar
from tests.support.runs import make_default_config, train_run


def test_narrow_q_table_has_distinct_row_labels():
    policy, canvas = train_run(make_default_config("CartPole-v1", "q-learning", 5000)).get_policy(), Canvas(27, 9)
    draw_q_table(canvas, HeatmapData(policy, policy.get_visit_counts()), HeatmapView("table"), ChartStyle(), None)
    labels = [line[:14] for line in canvas.to_text().split("\n")[1:-1]]
    assert len(set(labels)) == 7


def test_grid_with_two_goals_labels_their_rewards():
    config = create_config("GridWorld", "q-learning", env_args={"map": "A = 1 end\nB = 10 end\n\nAS..B"})
    task, canvas = Run(config).task, Canvas(40, 6)
    draw_environment(canvas, task, EpisodeRunner(task).time_step, ChartStyle())
    assert ["+1", "+10"] in [line.split() for line in canvas.to_text().split("\n")]


def test_hint_bar_truncates_descriptions_by_sentence_and_errors_with_an_ellipsis():
    def render_hint(color):
        bar, canvas = HintBar("hint"), Canvas(24, 1)
        bar.text, bar.color = "One thing. Another thing.", color
        bar.paint_canvas(canvas)
        return canvas.to_text().strip()

    assert render_hint("muted") == "One thing."
    assert render_hint("bad") == "One thing. Another th…"

"""Scenes agree with MuJoCo's and Box2D's own geometry, and need no graphics library."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from rltui import registry
from rltui.charts.scene import compute_viewport, draw_scene
from rltui.charts.style import ChartStyle
from rltui.core.rendering.canvas import Canvas
from rltui.core.rendering.raster import rasterize_shape
from rltui.core.rendering.scene import ROBOT_ROLES
from rltui.envs.frame_capture import capture_frame, make_rendered_env

mujoco = pytest.importorskip("mujoco")

# For each task, the view, and whether the camera tracks the robot.
CAMERAS = {
    "Hopper-v5": ("side", True),
    "Walker2d-v5": ("side", True),
    "HalfCheetah-v5": ("side", True),
    "InvertedPendulum-v5": ("side", False),
    "InvertedDoublePendulum-v5": ("side", False),
    "Reacher-v5": ("top", False),
    "Swimmer-v5": ("top", True),
    "Pusher-v5": ("oblique", False),
    "Ant-v5": ("oblique", True),
    "Humanoid-v5": ("oblique", True),
}
MODEL_TEMPLATE = """
<mujoco>
  <asset><mesh name="tetrahedron" vertex="0 0 0  .6 0 0  0 .5 0  0 0 .7"/></asset>
  <worldbody>{scenery}<body euler="20 35 50">{body}</body></worldbody>
</mujoco>"""


class XmlEnv(gym.Env):
    def __init__(self, body, scenery=""):
        self.model = mujoco.MjModel.from_xml_string(MODEL_TEMPLATE.format(body=body, scenery=scenery))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_forward(self.model, self.data)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes warnings to a file in the working directory.


def make_stepped_env(env_id, step_count=10):
    env = gym.make(env_id)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(step_count):
        env.step(env.action_space.sample())
    return env


def draw_canvas(scene, size=(22, 7), ascii_only=False):
    canvas = Canvas(*size)
    draw_scene(canvas, scene, ChartStyle(ascii_only))
    return canvas


@pytest.mark.parametrize("env_id", CAMERAS)
def test_robot_is_drawn_at_its_geom_positions(env_id):
    env = make_stepped_env(env_id)
    scene = capture_frame(env)
    camera = scene.model.camera
    assert ({0: "side", 1: "top"}.get(camera.basis[2, 2], "oblique"), camera.is_tracking) == CAMERAS[env_id]
    geoms = [shape.pose_index for shape in scene.model.shapes if shape.role in ROBOT_ROLES]
    for width, height in ((18, 7), (70, 28)):
        canvas = draw_canvas(scene, (width, height))
        viewport = compute_viewport(scene, scene.compute_world_vertices(), (4 * height, 2 * width))
        for x, y in np.rint(viewport.project_points(env.unwrapped.data.geom_xpos[geoms])).astype(int):
            assert x >= 0 and y >= 0
            character, style = canvas.cells[y // 4][x // 2]
            assert character != " " and style.color != "faint"
    assert draw_canvas(scene, ascii_only=True).to_text().isascii()
    draw_canvas(scene, (8, 3))


@pytest.mark.parametrize(
    "geom",
    [
        'type="sphere" size=".3"',
        'type="capsule" size=".15 .3"',
        'type="cylinder" size=".2 .3"',
        'type="box" size=".1 .2 .3"',
        'type="ellipsoid" size=".2 .3 .45"',
        'type="mesh" mesh="tetrahedron"',
    ],
)
def test_silhouette_matches_ray_casting(geom):
    env = XmlEnv(f'<joint type="ball"/><geom {geom}/>')
    scene, size = capture_frame(env), (60, 60)
    vertices = scene.compute_world_vertices()
    viewport = compute_viewport(scene, vertices, size)
    radius = scene.model.shapes[0].radius * viewport.scale
    region, mask = rasterize_shape(viewport.project_points(vertices).tolist(), radius, size)
    actual, expected = np.zeros(size, bool), np.zeros(size, bool)
    actual[region] = mask
    for y, x in np.ndindex(size):
        origin = np.append(viewport.top_left + np.array([x, -y]) / viewport.scale, 5) @ viewport.basis
        distance = mujoco.mj_ray(env.model, env.data, origin, -viewport.basis[2], None, 1, -1, np.zeros(1, np.int32))
        expected[y, x] = distance >= 0
    assert (actual & expected).sum() > 0.88 * (actual | expected).sum()


def test_limbs_objects_and_goals_have_different_roles():
    def get_roles(env_id):
        env = make_stepped_env(env_id, 0)
        model, shapes = env.unwrapped.model, capture_frame(env).model.shapes
        return {model.body(model.geom_bodyid[shape.pose_index]).name: shape.role for shape in shapes}

    assert get_roles("Walker2d-v5").items() >= {"torso": "trunk", "foot": "near", "foot_left": "far"}.items()
    assert get_roles("Humanoid-v5").items() >= {"right_shin": "near", "left_shin": "far"}.items()
    assert get_roles("Pusher-v5").items() >= {"object": "object", "goal": "goal"}.items()
    assert get_roles("Reacher-v5").items() >= {"target": "goal", "world": "scenery"}.items()
    canvas = draw_canvas(capture_frame(make_stepped_env("Pusher-v5")), (18, 7))
    assert {"warn", "good"} <= {style.color for row in canvas.cells for _, style in row}


def test_forward_motion_moves_only_the_ground_marks():
    env = make_stepped_env("Hopper-v5", 0).unwrapped
    first_rows = draw_canvas(capture_frame(env), (30, 14)).to_text().splitlines()
    env.set_state(env.data.qpos + 100.2 * np.eye(env.model.nq)[0], env.data.qvel)
    last_rows = draw_canvas(capture_frame(env), (30, 14)).to_text().splitlines()
    assert last_rows[0].startswith("100.2 m")
    assert last_rows[-2:] != first_rows[-2:]
    assert [len(row.rstrip()) for row in last_rows[2:-3]] == pytest.approx(
        [len(row.rstrip()) for row in first_rows[2:-3]], abs=1
    )


def test_frame_is_an_immutable_copy_and_leaves_the_simulation_unchanged():
    env, reference_env = make_stepped_env("Hopper-v5"), make_stepped_env("Hopper-v5")
    scene = capture_frame(env)
    positions = env.unwrapped.data.geom_xpos.copy()
    assert np.array_equal(env.step(np.ones(3))[0], reference_env.step(np.ones(3))[0])
    assert np.array_equal(scene.positions, positions)
    assert not scene.positions.flags.writeable
    assert capture_frame(env).model is scene.model


def test_wrapped_env_is_never_rendered(monkeypatch):
    definition = registry.get_env_definition(lambda **kwargs: gym.Wrapper(gym.make("Ant-v5", **kwargs)), sampled=False)
    assert make_rendered_env(definition, {}, gym.make("Ant-v5")).render_mode is None
    env = gym.make("Ant-v5", render_mode="rgb_array")
    monkeypatch.setattr(env.unwrapped, "render", lambda: pytest.fail("render needs OpenGL"))
    env.reset(seed=0)
    assert capture_frame(env).model.camera.is_tracking


def test_unusual_models():
    assert capture_frame(XmlEnv('<geom size=".1"/>')) is None
    scenery = '<geom type="plane" size="0 0 1" euler="30 0 0"/><site pos="1 0 0"/>'
    env = XmlEnv('<freejoint/><geom size=".1" group="3"/>', scenery)
    scene = capture_frame(env)
    assert [shape.role for shape in scene.model.shapes] == ["scenery", "trunk", "goal"]
    assert draw_canvas(scene).to_text().strip()
    env.model.geom_size[1, 0] = 0.2
    assert capture_frame(env).model.shapes[1].radius == 0.2
    env.data.geom_xpos[1] = np.nan
    assert "diverged" in draw_canvas(capture_frame(env), (30, 7)).to_text()


@pytest.mark.parametrize("env_id", ["BipedalWalker-v3", "BipedalWalkerHardcore-v3"])
def test_bipedal_walker_matches_box2d(env_id):
    pytest.importorskip("Box2D")
    env = make_stepped_env(env_id)
    capture_frame(env)
    env.reset(seed=1)  # The terrain changes.
    for _ in range(20):
        env.step(env.action_space.sample())
    scene = capture_frame(env)
    expected = [
        tuple(body.GetWorldPoint(vertex))
        for body in env.unwrapped.world.bodies
        for vertex in body.fixtures[0].shape.vertices
    ]
    actual = np.vstack([scene.compute_world_vertices()[:, ::2], scene.model.terrain])
    distances = np.linalg.norm(actual[:, None] - np.array(expected), axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-4
    assert {"text", "accent", "faint"} <= {style.color for row in draw_canvas(scene).cells for _, style in row}


def test_other_envs_import_no_heavy_module():
    code = (
        "import sys, gymnasium; from rltui.envs.frame_capture import capture_frame;"
        "assert capture_frame(gymnasium.make('CartPole-v1')) is None;"
        "assert not {'mujoco', 'Box2D', 'numba', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

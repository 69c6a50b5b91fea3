"""Parsing of GridWorld's maps."""

import csv
import random
from pathlib import Path

import gymnasium as gym
import pytest

import rltui
from rltui.core.errors import InputError
from rltui.envs.grid_world import maps
from rltui.storage.migrations import migrate_record
from tests.support.runs import make_default_config, train_run

GRID_WORLD_ID = "rltui/GridWorld-v0"
MAP_TEXT = "; a comment\nstep = -0.5\nslip = 0.2\nc = 3\nwind = 0 1 0 0\n.c.G\n.#.P\nS...\n"
UP, RIGHT, DOWN, LEFT = range(4)


def load_transition_table(text):
    Path("map.txt").write_bytes(text.encode())
    return gym.make(GRID_WORLD_ID, map="map.txt").unwrapped.P


def test_map_sets_rewards_walls_slip_and_wind():
    table = load_transition_table(MAP_TEXT)
    assert table[2][RIGHT] == [(0.8, 3, 0.5, True), (0.1, 2, -0.5, False), (0.1, 6, -0.5, False)]
    assert table[6][RIGHT][0] == (0.8, 7, -1.5, True)
    assert table[0][RIGHT][0] == (0.8, 1, 2.5, False)
    assert table[4][RIGHT][0] == (0.8, 4, -0.5, False)
    assert table[9][RIGHT][0] == (0.8, 6, -0.5, False)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(MAP_TEXT.replace("\n", "\r\n"), id="CRLF"),
        pytest.param("\ufeff" + MAP_TEXT.partition("\n")[2], id="BOM"),
        pytest.param(MAP_TEXT.replace("\n", " \t \n"), id="trailing spaces"),
        pytest.param("\n" + MAP_TEXT.replace("\n", "\n\n") + "  \n", id="blank lines"),
        pytest.param(MAP_TEXT.rstrip(), id="no last newline"),
        pytest.param("\ufeff" + MAP_TEXT.replace("\n", " \r\n\r\n"), id="all at once"),
    ],
)
def test_whitespace_and_bom_do_not_change_the_map(text):
    assert load_transition_table(text) == load_transition_table(MAP_TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n\n.G\n", "line 3: this row has 2 squares"),
        ("; note\nS.G\n.?.\n", r"line 3: '\?'"),
        ("S.G\r\n.x.\r\n", "line 2: 'x'"),
        ("slip = 1.5\nS.G\n", "line 1: '1.5'"),
        ("S.G\nstep = nan\n", "line 2: 'nan'"),
        ("S.G\nspeed = 3\n", "line 2: 'speed'"),
        ("\nwind = 0 1\nS.G\n", "line 2: wind needs"),
        ("wind = 0 0.5 0\nS.G\n", "line 1: wind is in whole"),
        ("S" + "." * 300 + "\n", "line 1: a map can be at most"),
        ("S\n" * 300, "line 251: a map can be at most"),
        ("S;;.\n.;.;G\n", "line 1: cell 2 .* is empty"),
        ("S;.;.\n;.;G\n", "line 2: cell 1 .* is empty"),
        ("S\t\tG\n", "line 1: cell 2 .* is empty"),
        ("S;wall;G\n", "line 1: the cell 'wall'"),
        ("S;0;G\n", "line 1: '0'"),
        ("G;10\nS;.;G\n", "line 1: a definition needs an equals sign"),
        ("G = 1.000\nS.G\n", "line 1: 1.000 is ambiguous"),
        ("step = -0,04\nS.G\n", "line 1: -0,04 is ambiguous"),
        ("..G\n", "no start"),
        ("", "no start"),
    ],
    ids=lambda value: value[:20],
)
def test_parse_error_names_the_file_and_line(text, message):
    Path("mine.txt").write_bytes(text.encode())
    with pytest.raises(InputError, match=f"mine.txt.*{message}"):
        rltui.train(GRID_WORLD_ID, "q-learning", steps=1, env_args={"map": "mine.txt"})


def test_hash_starts_a_comment_only_where_it_cannot_be_a_wall():
    grid_map = maps.parse_map("# my map, slip = none\na = 1  # a prize\nb = 2\n# ab #\n#S .#\n", "The map")
    assert (grid_map.rows, grid_map.squares["a"].reward) == (["#ab#", "#S.#"], 1)


def test_saved_agent_loads_without_its_map_file():
    Path("mine.txt").write_text(MAP_TEXT)
    agent = rltui.train(GRID_WORLD_ID, "value-iteration", steps=30, env_args={"map": "mine.txt"})
    agent.save("agent.safetensors")
    Path("mine.txt").unlink()
    assert rltui.load("agent.safetensors").evaluate() == agent.score


def test_mutated_map_trains_or_raises_a_one_line_error():
    fragments = [
        *b"S G P # . = ; - 9 250 e9 inf end wind= G= \x00 \xff \xef\xbb\xbf \xe2\x80\xa8".split(),
        b"\n",
        b"\r",
        b"",
    ]
    outcomes = set()
    for seed in range(250):
        rng, data = random.Random(seed), bytearray(MAP_TEXT.encode())
        for _ in range(rng.randint(1, 3)):
            index = rng.randrange(len(data))
            data[index : index + rng.choice([0, 1, 1, 5])] = rng.choice(fragments)
        Path("mine.txt").write_bytes(data)
        try:
            outcomes.add(
                train_run(make_default_config(GRID_WORLD_ID, "q-learning", 50, env_args={"map": "mine.txt"})).steps
            )
        except InputError as error:
            assert str(error).startswith("mine.txt") and str(error).isprintable(), data
            outcomes.add("rejected")
    assert outcomes == {50, "rejected"}


def write_spreadsheet(delimiter, quoting, left_margin):
    """Save MAP_TEXT as a spreadsheet would: one square per cell, and every row padded to the same length."""
    rows = [[line] if " " in line else list(line) for line in MAP_TEXT.splitlines()]
    with Path("sheet.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([*[""] * left_margin, *row, *[""] * (5 - len(row))] for row in [*rows, []])


@pytest.mark.parametrize("left_margin", [0, 1])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", [";", ",", "\t"])
def test_spreadsheet_reads_like_the_plain_map(delimiter, quoting, left_margin):
    write_spreadsheet(delimiter, quoting, left_margin)
    expected = maps.parse_map(MAP_TEXT, "The map")
    assert maps.load_map("sheet.csv") == maps.load_map(maps.embed_map("sheet.csv")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "S..;a\n..G ; the goal; at last\n",
        ";a\n;;; a, b\n;S.G\n;S;.;G\nS..\n..G\n",
        "; S;.;G\nS;.;.; the start\n.; .; G\n",
        "S,.,. ; the start\n.,.,G\n",
        "step;=;0\nS;.;.\n.;.;G\n",
    ],
)
def test_semicolon_comments_are_ignored(text):
    assert maps.parse_map(text, "The map") == maps.GridMap(["S..", "..G"])


@pytest.mark.parametrize(
    ("text", "expected_rows", "expected_reward"),
    [("; a.txt\nS;.;.\nG;.;.\n", ["S", "G"], 1), ("G = 2.500\nS\t\tG\n", ["SG"], 2.5)],
)
def test_map_in_a_format_1_agent_keeps_its_meaning(text, expected_rows, expected_reward):
    scores = dict.fromkeys(("score", "full_score", "first_solved")) | {"scores": []}
    record = migrate_record({"env": GRID_WORLD_ID, "env_args": {"map": text}, **scores}, version=1)
    grid_map = maps.load_map(maps.embed_map(record["env_args"]["map"]))
    assert (grid_map.rows, grid_map.squares["G"].reward) == (expected_rows, expected_reward)

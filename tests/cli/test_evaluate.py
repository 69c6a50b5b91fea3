"""`rltui eval`."""

import csv
import io
import shutil
from pathlib import Path

from tests.support.commands import run_rltui, save_agent
from tests.support.runs import make_small_config, train_run


def test_directory_is_evaluated_to_csv_with_escaped_names_and_invalid_files_listed():
    run = train_run(make_small_config("FrozenLake-v1", steps=3000, env_args={"is_slippery": False}, initial_q=0.3))
    save_agent(run, "class/ada")
    formulas = ["=1+1", "+SUM(A1)", "-2", "@cmd", " =1"]
    for name in [*formulas, 'a,"b"']:
        shutil.copy("class/ada.safetensors", f"class/{name}.safetensors")
    save_agent(train_run(make_small_config("CliffWalking-v1")), "class/late/bob")
    Path("class/truncated.safetensors").write_bytes(Path("class/ada.safetensors").read_bytes()[:-40])
    Path("class/=essay.docx").write_text("not an agent")
    Path("class/empty.safetensors").touch()
    Path("class/dangling.safetensors").symlink_to("nowhere")
    Path("class/.DS_Store").touch()

    result = run_rltui("eval", "class", "--csv")
    assert (result.returncode, result.stderr) == (0, "")
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(result.stdout))}
    valid_names, invalid_names = (
        {"ada", 'a,"b"', *(f"'{name}" for name in formulas)},
        {"truncated", "empty", "dangling", "'=essay.docx"},
    )
    assert rows.keys() == valid_names | invalid_names | {"late/bob"}
    assert {float(rows[name]["score"]) for name in valid_names} == {run.evaluate_policy().value}
    assert rows["ada"]["env_args"] == "is_slippery=false"
    assert float(rows["late/bob"]["score"]) < 0  # A negative number is not escaped as a formula.
    assert {name for name, row in rows.items() if row["problem"]} == invalid_names
    assert {rows[name]["score"] for name in invalid_names} == {""}

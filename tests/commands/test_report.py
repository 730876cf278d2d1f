import pytest

from rgbz.cli import main
from tests.study.sweeps import labelled_images, write_run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs é")
    records = labelled_images(root / "images", 10, classes=("plane",))
    for limit, skill in ((50, 0.1), ("null", 1)):
        for seed in range(3):
            write_run(root, records, {"data.real.limit": limit}, seed, skill)
    return root


def test_it_prints_the_answer_against_the_chosen_baseline(runs, tmp_path, capsys):
    arguments = [f"runs={runs}", f"out={tmp_path}", "baseline={data.real.limit:null}"]
    assert main(["report", *arguments]) == 0
    assert "data.real.limit=50 lowers mask AP50 by" in capsys.readouterr().out
    assert {"report.html", "comparisons.csv"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("baseline={freeze:none}", "the settings that vary are: data.real.limit"),
        ("baseline={data.real.limit:7}", "Choose from: 50, null"),
        ("runs={runs}/nowhere", "is not a folder"),
        ("runs={runs}/images", "No finished run under"),
    ],
)
def test_bad_input_gets_one_message(runs, tmp_path, capsys, argument, message):
    argument = argument.replace("{runs}", str(runs))
    assert main(["report", f"runs={runs}", f"out={tmp_path}", argument]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())

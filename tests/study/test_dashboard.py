import json
from types import SimpleNamespace

import pytest
import wandb
from wandb_workspaces.workspaces import Workspace, _api
from wandb_workspaces.workspaces.internal import WorkspaceViewspec

from rgbz.study.dashboard import publish, workspace
from rgbz.study.report import build_report
from rgbz.training.settings import Logger
from rgbz.training.tracking import group_of
from tests.study.sweeps import write_run
from tests.training.recorded import Recorded

LOGGER = Logger(mode="auto", project="rgbz", entity=None, group=None, pictures=False)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, records):
    root = tmp_path_factory.mktemp("sweep") / "it's a=b 🚀"
    for data, skill in (("rgb_real", 0.3), ("rgbz_real", 0.9)):
        write_run(root, records[:6], {"data": data}, 0, skill, channels=data.split("_")[0])
    report = build_report(root)
    publish(report, LOGGER, root)
    return root, report, Recorded(root)


@pytest.fixture
def online(monkeypatch):
    """A user who has logged in, and a service that keeps what it is sent."""
    sent = SimpleNamespace(keys=[], views=[])

    def init(mode, project, **_):
        nothing = lambda *_, **__: None  # noqa: E731
        calls = {"log": sent.keys.extend, "define_metric": nothing, "finish": nothing}
        return SimpleNamespace(entity="team", project=project, **calls)

    def upsert(view):
        sent.views.append(view)
        return {"upsertView": {"view": {"id": "1", "name": "nw-abc-v"}}}

    monkeypatch.delenv("WANDB_MODE")
    monkeypatch.setenv("WANDB_API_KEY", "x")
    monkeypatch.setattr(wandb, "init", init)
    monkeypatch.setattr(_api, "upsert_view2", upsert)
    monkeypatch.setattr(_api, "app_url", lambda: "https://wandb.example")
    return sent


def spec_of(view):
    return json.loads(view.spec.model_dump_json(by_alias=True, exclude_none=True))["section"]


def panels_of(view):
    return [
        p for section in spec_of(view)["panelBankConfig"]["sections"] for p in section["panels"]
    ]


def test_the_reports_tables_and_plots_are_a_finished_run_in_the_sweeps_group(sweep):
    root, report, run = sweep
    assert (run.run.run_group, run.run.job_type, run.exit_code) == (group_of(root), "report", 0)
    assert run.table("report/comparisons") == report.tables["comparisons"]
    for name in (*report.tables, *report.pictures(), *report.pictures(photos=True)):
        assert run.file(f"report/{name}").is_file()
    assert not list(root.glob("wandb/workspace*"))


def test_the_workspace_groups_the_sweeps_seeds_by_arm_and_survives_the_librarys_reading(sweep):
    root, report, _ = sweep
    view = workspace(report, "team", "rgbz", photos=True)._to_model()
    stored = view.spec.model_dump_json(by_alias=True, exclude_none=True)
    again = Workspace._from_model(
        view.model_copy(update={"spec": WorkspaceViewspec.model_validate_json(stored)})
    )
    assert sum(len(section.panels) for section in again.sections) == len(panels_of(view))

    (runs,) = spec_of(view)["runSets"]
    assert runs["grouping"] == [{"section": "config", "name": "arm.value"}]
    (only,) = runs["filters"]["filters"]
    assert (only["key"]["name"], only["op"], only["value"]) == ("group", "IN", [group_of(root)])
    charts = [panel["config"] for panel in panels_of(view) if "metrics" in panel["config"]]
    assert {(c["groupBy"], c["groupAgg"], c["groupArea"]) for c in charts} == {
        ("arm.value", "mean", "stddev")
    }
    assert {"test/depth_blanked/mask/AP", "val/mask/F1/plane", "train/loss", "share/real"} <= {
        chart["metrics"][0] for chart in charts
    }


def test_the_workspace_shows_all_that_the_report_logs_and_nothing_that_it_does_not(sweep):
    _, report, run = sweep
    panels = [p for s in workspace(report, "a", "b", photos=True).sections for p in s.panels]
    shown = {getattr(p, "table_name", None) or getattr(p, "media_keys", [""])[0] for p in panels}
    logged = {key.removesuffix(".path") for key in run.logged if key.endswith(".path")}
    assert {key for key in shown if key.startswith("report/")} == logged


def test_online_the_workspace_is_saved_once_and_no_photo_is_sent(sweep, online, tmp_path, capsys):
    for _ in range(2):
        publish(sweep[1], LOGGER, tmp_path)
    assert capsys.readouterr().out.count("https://wandb.example/team/rgbz?nw=abc") == 2
    (view,) = online.views
    assert "report/differences" in online.keys
    assert "worst_images" not in str([online.keys, panels_of(view)])


def test_a_workspace_that_cannot_be_saved_stops_nothing(
    sweep, online, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(_api, "upsert_view2", lambda _: 1 / 0)
    publish(sweep[1], LOGGER, tmp_path)
    assert "W&B failed" in capsys.readouterr().out
    assert not list(tmp_path.glob("wandb/workspace*"))

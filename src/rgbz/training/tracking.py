"""One W&B run for each job or page. This is the one module that imports wandb.

Nothing leaves the machine unless the user has logged in, and no fault of W&B's stops a run.
"""

import hashlib
import io
import json
import netrc
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from time import monotonic
from typing import Any
from urllib.parse import urlparse

import numpy as np
from PIL import Image

from rgbz.console import say
from rgbz.draw.page import Page, Picture
from rgbz.files import write_text
from rgbz.sample import Instances, Sample
from rgbz.training.run_folder import SourceUse
from rgbz.training.settings import Logger, RunSettings

ARM, OVERLAYS = "arm", "test/overlays"
_SECONDS_TO_CONNECT, _SECONDS_A_TABLE, _SECONDS_TO_UPLOAD = 30, 15, 120


class Tracker:
    """Logs to a W&B run, or does nothing if there is none.

    Attributes:
        pictures: whether the user's own images are logged.
    """

    def __init__(self) -> None:
        self.run: Any = None
        self.online = self.pictures = self._stalled = False
        self._told: set[str] = set()

    def log(self, values: Mapping[str, Any]) -> None:
        if self.run is not None:
            with self.guarded():
                self.run.log({key: value for key, value in values.items() if value is not None})

    def table(self, key: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if self.run is not None and rows and not self._stalled:
            with self.guarded():
                start = monotonic()
                columns = list(dict.fromkeys(column for row in rows for column in row))
                cells = [[row.get(column) for column in columns] for row in rows]
                self.log({key: _wandb().Table(columns, cells, allow_mixed_types=True)})
                # Each table asks the service a question, and in an outage waits 19 s in vain.
                self._stalled = self.online and monotonic() - start > _SECONDS_A_TABLE
                if self._stalled:
                    raise TimeoutError("it does not answer, so it gets no more tables")

    def shares(self, sources: Mapping[str, SourceUse]) -> None:
        """Each source's realised share of the samples, and a table of it beside the stated one."""
        self.log({f"share/{name}": use.realised for name, use in sources.items()})
        self.table("sources", [{"source": n} | use.model_dump() for n, use in sources.items()])

    def page(self, key: str, page: Page) -> None:
        """A page's findings, tables and pictures, each as KEY/NAME."""
        self.table(f"{key}/findings", [{"finding": line.strip()} for line in page.findings])
        for name, rows in page.tables.items():
            self.table(f"{key}/{name}", rows)
        for exhibit in page.exhibits():
            if isinstance(exhibit, Picture):
                self.picture(key, exhibit)

    def picture(self, key: str, picture: Picture) -> None:
        if self.run is not None and (self.pictures or not picture.photos):
            with self.guarded():
                pixels = Image.open(io.BytesIO(picture.data))
                kind = "jpg" if picture.photos else "png"
                image = _wandb().Image(pixels, caption=picture.title, file_type=kind)
                self.log({f"{key}/{picture.name}": image})

    def overlays(self, key: str, shown: Mapping[str, tuple[Sample, Instances]]) -> None:
        """Images under their captions, with truth and prediction as layers to switch on and off."""
        if self.run is not None and self.pictures:
            with self.guarded():
                # W&B misdraws a list of images of different sizes, so each has its own key.
                images = [_layered(caption, *pair) for caption, pair in shown.items()]
                self.log({f"{key}/{n}": image for n, image in enumerate(images)})

    def close(self, failed: bool) -> None:
        if self.run is not None:
            with self.guarded():
                self.run.finish(exit_code=int(failed))

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Whatever fails in here is told once, and stops nothing."""
        try:
            yield
        except Exception as error:
            if str(error) not in self._told:
                say(f"W&B failed ({error}). The work goes on, and its folder has every figure.")
            self._told.add(str(error))


@contextmanager
def tracking(
    settings: Logger, folder: Path, group: str, config: dict[str, Any], command: str = "train"
) -> Iterator[Tracker]:
    """A run that is always finished on the way out, and kept in `folder`.

    Training or reporting in the same folder continues the same run. Other commands start anew.
    """
    tracker, modes = Tracker(), _modes(settings)
    for mode in modes:
        # An attempt that failed still holds its id, so the one after it needs another.
        continues = command in ("train", "report") and mode == modes[0]
        with tracker.guarded():
            wandb = _wandb()
            folder.mkdir(parents=True, exist_ok=True)
            tracker.run = wandb.init(
                project=settings.project,
                entity=settings.entity,
                group=settings.group or group,
                name=folder.name if command == "train" else f"{command}-{folder.name}",
                job_type=command,
                id=_run_id(folder) if continues else None,
                resume="allow" if mode == "online" else None,
                config=config,
                dir=folder,
                mode=mode,
                reinit="create_new",
                settings=wandb.Settings(
                    silent=mode == "offline",
                    console="off",
                    init_timeout=_SECONDS_TO_CONNECT,
                    finish_timeout=_SECONDS_TO_UPLOAD,  # by default it waits out any outage
                ),
            )
            tracker.run.define_metric("*", step_metric="step")
            tracker.online = mode == "online"
            # A run that an outage put on the disk is meant for upload, just as an online one is.
            tracker.pictures = settings.pictures or "online" not in modes
            break
    failed = True
    try:
        yield tracker
        failed = False
    finally:
        tracker.close(failed)


def group_of(out: Path) -> str:
    """The group of the runs in a folder."""
    out = out.resolve()
    return f"{out.name}-{hashlib.sha256(bytes(out)).hexdigest()[:6]}"


def arm_of(settings: RunSettings, overrides: Mapping[str, str]) -> str:
    """A name that runs share if they differ only in their seed: what was set, and a digest."""
    named = [
        f"{key}={PurePath(value).name if key.endswith('path') else value}"
        for key, value in overrides.items()
        if is_setting(key)
    ]
    aside: Any = {"seed": True, "out": True, "logger": True, "data": {"workers"}}
    described = json.dumps(settings.model_dump(mode="json", exclude=aside), sort_keys=True)
    return " ".join([*named, f"#{hashlib.sha256(described.encode()).hexdigest()[:4]}"])


def is_setting(key: str) -> bool:
    """Whether a key can change a run's result, the seed apart."""
    group = key.replace("/", ".").partition(".")[0]
    return group not in ("seed", "out", "logger", "hydra") and not key.endswith("workers")


def _run_id(folder: Path) -> str:
    file = folder / "wandb" / "id"
    if not file.exists():
        write_text(file, uuid.uuid4().hex[:12])
    return file.read_text(encoding="utf-8")


def _modes(settings: Logger) -> list[str]:
    """The modes to try in turn: a service that cannot be reached falls back to the disk."""
    asked = {settings.mode, os.environ.get("WANDB_MODE")}
    if "disabled" in asked:
        return []
    return (
        ["offline"] if asked & {"offline", "dryrun"} or not _logged_in() else ["online", "offline"]
    )


def _logged_in() -> bool:
    """Whether `wandb login` was run or a key is set, without asking the user or the network."""
    host = urlparse(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")).netloc
    for file in filter(
        None, [os.environ.get("NETRC"), Path.home() / ".netrc", Path.home() / "_netrc"]
    ):
        with suppress(OSError, netrc.NetrcParseError):
            if host in netrc.netrc(file).hosts:
                return True
    return bool(os.environ.get("WANDB_API_KEY"))


def _wandb() -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    return wandb


def _layered(caption: str, sample: Sample, found: Instances) -> Any:
    boxes, masks = {}, {}
    for layer, objects in {"truth": sample.instances, "prediction": found}.items():
        names = dict(enumerate(objects.classes, 1))
        boxes[layer] = {"box_data": list(_box_data(objects)), "class_labels": names}
        if objects.has_mask.any():
            classes = np.zeros(sample.rgb.shape[:2], np.uint8)
            for label, mask in zip(objects.labels[::-1], objects.masks[::-1], strict=True):
                if mask is not None and label < 255:
                    classes[mask.array()] = label + 1
            masks[layer] = {"mask_data": classes, "class_labels": names}
    return _wandb().Image(sample.rgb, caption=caption, boxes=boxes, masks=masks, file_type="jpg")


def _box_data(objects: Instances) -> Iterator[dict[str, Any]]:
    for i, (box, name) in enumerate(zip(objects.boxes.tolist(), objects.names, strict=True)):
        yield {
            "position": dict(zip(("minX", "minY", "maxX", "maxY"), box, strict=True)),
            "domain": "pixel",
            "class_id": int(objects.labels[i]) + 1,
            "box_caption": name,
            "scores": {} if objects.scores is None else {"score": float(objects.scores[i])},
        }

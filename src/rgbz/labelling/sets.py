"""From a source to a new set with masks or depth added, in steps that survive a kill."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rgbz.console import progress
from rgbz.errors import UserError
from rgbz.formats.coco_out import write_coco
from rgbz.formats.folders import absolute
from rgbz.labelling import folder, marks
from rgbz.labelling.methods import Made, applied, has_work, load_method
from rgbz.labelling.settings import LabelSettings
from rgbz.sample import Problem, Record, Source


@dataclass(frozen=True, slots=True)
class Labelled:
    """The new set, and what was made for each of its records."""

    source: Source
    made: list[Made]


def label_set(source: Source, path: Path, settings: LabelSettings, out: Path) -> Labelled | None:
    """Label the source that was read from `path`. None if `out` already holds the result."""
    out, records = absolute(out), source.records
    folder.check_apart(out, path if path.is_dir() else path.parent, records)
    recipe = {"path": str(path), "by": settings.maker} | settings.model_dump(
        include={"using", "replace", "predicts", "sensitivity", "class_name"}
    )
    stems = folder.stems(records)
    keys = list(map(folder.fingerprint, records, stems))
    inputs = folder.digest(keys, [(record.split, record.group) for record in records])
    if finished := folder.finished_from(out, recipe):
        if finished != inputs:
            raise UserError(
                f"{path} has changed, or is read with other keys, since {out} was made from it. "
                "Choose another folder with out=, or delete that one."
            )
        return None
    with folder.locked(out):
        made = _make(records, stems, keys, settings, recipe, out)
        if settings.using == "depth" and not any(own.masks for own in made):
            for name in (folder.JOURNAL, folder.MANIFEST):
                (out / name).unlink()
            raise UserError(
                f"No object could be outlined in {path} ({made[0].problem or 'empty depth'}). "
                "using=depth needs objects that stand before nothing, or before a flat wall. "
                "For other scenes, draw boxes and label using=boxes."
            )
        # With no old labels to keep, a failed image would teach that its object is background.
        leave_out = settings.using == "depth" and not any(len(r.instances) for r in records)
        labelled = _gather(source, stems, made, leave_out, out)
        _write(labelled, marks.earlier_marks(path), settings, out)
        folder.write_manifest(out, recipe, inputs)
        (out / folder.JOURNAL).unlink(missing_ok=True)
    return labelled


def _make(
    records: Sequence[Record],
    stems: Sequence[str],
    keys: Sequence[str],
    settings: LabelSettings,
    recipe: dict,
    out: Path,
) -> list[Made]:
    depth_paths = [folder.made_depth_path(out, stem) for stem in stems]
    done = folder.saved(out)
    wanted = [i for i, record in enumerate(records) if has_work(record, settings)]
    waiting = [
        i
        for i in wanted
        if keys[i] not in done or (done[keys[i]].depth and not depth_paths[i].exists())
    ]
    # A model that fails to load must leave the folder free for another.
    method = load_method(settings) if waiting else None
    folder.write_manifest(out, recipe)
    for i in progress(waiting, "Labelling", len(wanted), done=len(wanted) - len(waiting)):
        assert method
        done[keys[i]] = method(records[i], depth_paths[i])
        folder.save(out, keys[i], done[keys[i]])
    return [done.get(key) or Made() for key in keys]


def _gather(
    source: Source, stems: Sequence[str], made: Sequence[Made], leave_out: bool, out: Path
) -> Labelled:
    names = {name for own in made for name in own.names or ()}
    classes = (*source.classes, *sorted(names - set(source.classes)))
    records, kept, problems = [], [], list(source.problems)
    images = zip(source.records, stems, made, strict=True)
    for record, stem, own in progress(images, "Copying", len(made)):
        if own.problem:
            fate = "left out" if leave_out else "left as it was"
            problems.append(Problem(record.image, f"{own.problem}, {fate}"))
        if not (own.problem and leave_out):
            new = applied(own, record, classes, folder.made_depth_path(out, stem))
            records.append(folder.copied(new, out, stem))
            kept.append(own)
    return Labelled(replace(source, classes=classes, records=records, problems=problems), kept)


def _write(
    labelled: Labelled, earlier: dict[str, dict], settings: LabelSettings, out: Path
) -> None:
    records = labelled.source.records
    own = [
        marks.marked(earlier.get(record.name, {}), made, settings)
        for record, made in zip(records, labelled.made, strict=True)
    ]
    extras = [{marks.KEY: some} if some else {} for some in own]
    classes = labelled.source.classes
    write_coco(out / folder.ANNOTATIONS, records, classes, marks.coco_info(own), extras)

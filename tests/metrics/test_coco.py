import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from rgbz.formats.read import read_source
from rgbz.formats.results import read_results
from rgbz.formats.settings import ReadSettings
from rgbz.metrics.coco import TWELVE, f1_of_ap_and_ar
from rgbz.metrics.settings import MetricSettings
from rgbz.metrics.summary import summarise
from tests.metrics.scenes import CLASSES, detections, objects, random_split, record, strip

PUBLISHED = {
    "box": "0.5046 0.6970 0.5730 0.5856 0.5194 0.5014 0.3868 0.5937 0.5954 0.6398 0.5664 0.5643",
    "mask": "0.3195 0.5623 0.2989 0.3874 0.3102 0.3269 0.2682 0.4154 0.4168 0.4694 0.3768 0.3815",
}


def as_coco(records, found, kind):
    def annotations(image, instances):
        for i, (x0, y0, x1, y1) in enumerate(instances.boxes.tolist()):
            common = {"image_id": image, "category_id": int(instances.labels[i]) + 1}
            yield (
                i,
                common,
                {"bbox": [x0, y0, x1 - x0, y1 - y0]},
                {"segmentation": instances.masks[i].rle},
            )

    labelled = [
        common
        | box
        | mask
        | {"iscrowd": int(r.instances.crowd[i]), "area": r.instances.masks[i].area}
        for r in records
        for i, common, box, mask in annotations(r.id, r.instances)
    ]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": r.id, "height": r.size[0], "width": r.size[1]} for r in records],
        "categories": [{"id": i + 1} for i in range(len(found[0].classes))],
        "annotations": [each | {"id": i + 1} for i, each in enumerate(labelled)],
    }
    truth.createIndex()
    results = [
        common | (box if kind == "box" else mask) | {"score": f.scores[i]}
        for r, f in zip(records, found, strict=True)
        for i, common, box, mask in annotations(r.id, f)
    ]
    return truth, results


def evaluated(truth, results, kind):
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox" if kind == "box" else "segm")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation


@given(st.integers(0, 10_000), st.sampled_from(["box", "mask"]))
def test_all_twelve_and_each_class_match_pycocotools_in_any_order(seed, kind):
    records, found = random_split(seed)
    assume(any(map(len, found)))
    oracle = evaluated(*as_coco(records, found, kind), kind)
    expected = dict(zip(TWELVE, oracle.stats, strict=True))
    for k, name in enumerate(CLASSES):
        expected[f"AP/{name}"] = oracle.eval["precision"][:, :, k, 0, 2].mean()
        expected[f"AP50/{name}"] = oracle.eval["precision"][0, :, k, 0, 2].mean()

    figures = summarise(records[::-1], found[::-1], CLASSES, MetricSettings())

    for name, value in expected.items():
        assert figures[f"{kind}/{name}"] == (None if value == -1 else pytest.approx(value)), name


def test_badruswamys_ap_and_ar_give_his_f1():
    assert f1_of_ap_and_ar(0.31, 0.73) == pytest.approx(0.435, abs=5e-4)
    assert f1_of_ap_and_ar(0, 0) == 0


def test_a_mask_on_an_empty_image_is_a_false_positive():
    records = [record(objects(("plane", strip(0, 10)))), record(objects(), "empty")]
    found = [detections(("plane", strip(0, 10), 0.9)), detections(("plane", strip(0, 10), 0.95))]
    assert summarise(records, found, CLASSES, MetricSettings())["mask/AP"] == pytest.approx(0.5)


def test_only_the_best_hundred_detections_of_a_class_count_towards_ap():
    wrong = [("plane", strip(50, 60), 0.9)] * 99
    truth = record(objects(("plane", strip(0, 10)), ("plane", strip(20, 30))))
    found = detections(*wrong, ("plane", strip(0, 10), 0.5), ("plane", strip(20, 30), 0.4))
    figures = summarise([truth], [found], CLASSES, MetricSettings())
    assert figures["box/AR100"] == 0.5
    assert figures["box/AP"] == pytest.approx(51 / 101 / 100)


@pytest.mark.parametrize(("kind", "results"), [("box", "fakebbox"), ("mask", "fakesegm")])
def test_cocoapis_published_scores(real_data, kind, results):
    folder = real_data / "coco-eval-parity"
    source = read_source(
        ReadSettings(path=str(folder / "instances_val2014_100.json")), pixels=False
    )
    path = folder / f"instances_val2014_{results}100_results.json"
    found = read_results(path, source.records, source.classes)
    figures = summarise(source.records, found, source.classes, MetricSettings())
    ours = [figures[f"{kind}/{name}"] for name in TWELVE]
    assert ours == pytest.approx(np.array(PUBLISHED[kind].split(), float), abs=5e-5)

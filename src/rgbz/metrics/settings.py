"""The thresholds behind F1 and FDA."""

from pydantic import PositiveFloat

from rgbz.settings import Fraction, Settings


class MetricSettings(Settings):
    score_threshold: Fraction = 0.8
    iou_threshold: Fraction = 0.3
    beta: PositiveFloat = 1.0

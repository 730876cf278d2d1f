import numpy as np
import pytest

from rgbz.analysis.probe.spectra import band_shares, spectrum

Y, X = np.mgrid[:192, :256]


def test_power_goes_to_each_waves_band_by_the_square_of_its_amplitude():
    waves = np.sin(2 * np.pi * X / 64) + 2 * np.sin(2 * np.pi * Y / 16) + 3 * np.sin(np.pi * X / 2)
    assert band_shares(spectrum(5 + waves)) == pytest.approx(np.array([1, 4, 9]) / 14, abs=1e-3)


def test_a_waves_frequency_and_phase_are_where_they_belong():
    transform = spectrum(np.cos(2 * np.pi * X / 16 + 1))
    peaks = np.argwhere(np.abs(transform) > 0.9 * np.abs(transform).max())
    assert peaks.tolist() == [[96, 128 - 16], [96, 128 + 16]]
    assert np.angle(transform[96, 128 + 16]) == pytest.approx(1, abs=1e-3)


def test_an_images_edges_are_not_detail_and_a_flat_one_has_no_power():
    assert band_shares(spectrum(X / 256))[0] > 0.9999
    assert np.isnan(band_shares(spectrum(np.full((9, 7), 0.1, np.float32)))).all()

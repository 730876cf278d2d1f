from pathlib import Path

import numpy as np
import torch
from torch.distributions import Bernoulli, Normal, kl_divergence

from rgbz.analysis.gap.fitting import hold_out
from rgbz.analysis.gap.reconstructions import between
from rgbz.analysis.gap.settings import VaeSettings
from rgbz.analysis.gap.vae import Vae
from rgbz.analysis.gap.views import group_of
from rgbz.sample import Instances, Record

SMALL = VaeSettings(
    latents=256, width=8, kl_weight=2, steps=30, batch_size=2, lr=0.03, validation=0.15
)


def test_the_loss_is_dales_and_its_excess_is_the_pixels_divergence():
    torch.manual_seed(0)
    vae, pixels = Vae(SMALL, "32-true").eval(), torch.randint(256, (2, 128, 128, 3)).byte()
    mean, log_variance = vae.encode(pixels)
    true = Bernoulli(pixels.permute(0, 3, 1, 2) / 255)
    drawn = Bernoulli(logits=vae.decode(mean), validate_args=False)
    kl = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).mean(dim=1)
    losses = vae.losses(pixels)
    assert mean.shape == (2, 256)
    error = -(128**2) * drawn.log_prob(true.probs).mean(dim=(1, 2, 3))
    torch.testing.assert_close(losses.loss, error + 2 * kl)
    excess = 128**2 * kl_divergence(true, drawn).mean(dim=(1, 2, 3))
    torch.testing.assert_close(losses.excess, excess, rtol=1e-4, atol=0)


def test_training_makes_reconstructions_that_tell_two_pictures_apart():
    torch.manual_seed(0)
    pixels = torch.full((2, 128, 128, 3), 50).byte()
    pixels[0, :64, :, 0] = pixels[1, :, :64, 2] = 220
    vae = Vae(SMALL, "32-true")
    (optimiser,), (rate,) = vae.configure_optimizers()
    for _ in range(SMALL.steps):
        optimiser.zero_grad()
        vae.training_step(pixels)["loss"].backward()
        optimiser.step()
        rate["scheduler"].step()
    copies = vae.draw(vae.encode(pixels)[0]).float()
    assert (copies - pixels).abs().mean() < 0.25 * (copies - pixels.flip(0)).abs().mean()


def test_an_interpolation_has_nine_even_steps_between_its_ends():
    assert between(np.zeros(2), np.array([10, -20]))[:, 0].tolist() == list(range(11))


def test_validation_takes_whole_groups_from_each_source_and_unseen_images_first():
    def record(source, n, group, split=None):
        return Record(str(n), Path(), (1, 1), Instances.of(()), None, source, split, group)

    real = [record("real", n, str(n // 5), "val" if n < 25 else "train") for n in range(100)]
    rig = [record("rig", n, None) for n in range(40)]
    video = [record("video", n, "one") for n in range(10)]
    groups = hold_out(real + rig + video, 0.15, np.random.default_rng(0))
    held = [[r for r in records if group_of(r) in groups] for records in (real, rig, video)]
    assert [len(each) for each in held] == [15, 6, 0]
    assert {r.split for r in held[0]} == {"val"}

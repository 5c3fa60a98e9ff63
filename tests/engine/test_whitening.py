import numpy as np
import torch
from skimage import data
from torch import nn

from fakeline.pipeline.engine.training.whitening import whiten_first_layers


def test_orthogonal_filters_give_nearly_uncorrelated_outputs_of_a_photograph():
    torch.manual_seed(0)
    photograph = torch.tensor(data.astronaut()).permute(2, 0, 1)[None] / 255
    images = photograph + 0.03 * torch.randn(photograph.shape)
    network = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.Conv2d(8, 8, 1))
    nn.init.orthogonal_(network[0].weight)
    later = network[1].weight.clone()

    def distance_from_white():
        outputs = network[0](images)[0].flatten(1).detach().numpy()
        return np.abs(np.cov(outputs) - np.eye(8)).max()

    assert distance_from_white() > 0.9
    whiten_first_layers(network, images)
    assert distance_from_white() < 0.15
    assert torch.equal(network[1].weight, later)

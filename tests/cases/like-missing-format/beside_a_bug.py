import torch


def flat(x):
    return torch.zeros_like(x).view(-1)  # <- none: look deliberate

import clear_extension
import torch


def careful(x):
    with torch.cuda.device(x.device):
        clear_extension.with_care(x)


def careless(x):
    clear_extension.without_care(x)

# flags: --spelling legacy
import torch

y = torch.zeros_like(torch.ones(2, 3).t())  # <- unsafe: not the one that the call gets now

# flags: --torch 1.4
import git
import torch
from sklearn.base import clone


class Settings:
    def clone(self):
        return Settings()

    def again(self):
        return self.clone()


def copies(x: torch.Tensor, anything):
    x.clone()  # <- if-strided
    torch.clone(x)  # <- if-strided
    (torch.ones(2) + 1).clone()  # <- safe
    anything.clone()  # <- unsafe: not certain
    x.clone(memory_format=torch.preserve_format)


def others(settings: Settings, model):
    settings.clone()
    Settings().clone()
    git.clone()
    clone(model)
    model.clone("url")
    model.clone(depth=1)

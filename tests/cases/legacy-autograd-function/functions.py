import torch
from torch.autograd import Function


class Clip(Function):  # <- unsafe
    """Limits a product."""

    def __init__(self, limit, factor=2):
        super(Clip, self).__init__()
        # Both are read in backward.
        self.limit = limit  # at most
        if factor < 0:
            factor = -factor
        self.factor = factor

    def forward(self, x, y):
        """The product."""
        self.save_for_backward(x, y)
        return (x * y * self.factor).clamp(max=self.limit)

    def backward(self, grad):
        x, y = self.saved_variables
        grad = grad * self.factor * (x * y * self.factor < self.limit)
        if not self.needs_input_grad[1]:
            return grad * y, None
        grads = (grad * y, grad * x)
        return grads


class Shift(torch.autograd.Function):  # <- unsafe
    def __init__(self, by: float) -> None:
        self.by = by

    def forward(self, x, bias=None):
        self.has_bias = bias is not None
        return x + self.by + (bias if self.has_bias else 0)

    def backward(self, grad):
        if self.has_bias:
            return (grad, grad)
        return grad,


class Reverse(Function):  # <- unsafe
    def forward(self, x):
        return x.view_as(x)

    def backward(self, grad):
        return -grad


class Scale(Function):  # <- unsafe
    def __init__(self, factor):
        self.factor = factor
    def forward(self, x):
        return x * self.factor
    @torch.autograd.function.once_differentiable
    def backward(self, grad):
        return grad * self.factor


class Helped(Function):  # <- none: has more than
    def half(self, x):
        return x / 2

    def forward(self, x):
        return self.half(x)


class Captures(Function):  # <- none: `x` means one thing
    def __init__(self, x):
        self.x = x

    def forward(self, x):
        return x + self.x


class Applied(Function):
    def forward(self, x):
        return x


class Static(Function):
    @staticmethod
    def forward(self, x):
        return Applied.apply(x)

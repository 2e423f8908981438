import torch


def step(model, criterion, x, y):
    x = x.to(device).cuda()
    error = criterion(model(x), y)
    total = error.data[0] + (x * x).sum().data[0]  # <- unsafe <- unsafe
    total += self.g_loss.data[0]  # <- unsafe
    if x.volatile:  # <- none
        return model.weight.data[0], x.sum(1).data[0], losses.data[0], error.data[1], x.data[0]


async def upload(x):
    return x.cuda(0, async=True)  # <- safe

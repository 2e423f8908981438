import torch


def joins_heads(x):
    batch, heads, length, width = x.shape
    return x.transpose(1, 2).view(batch, length, heads * width)  # <- unsafe: it throws


def packs_first(x):
    batch, heads, length, width = x.shape
    return x.transpose(1, 2).contiguous().view(batch, length, heads * width)


def turns_back(x):
    return x.permute(1, 0, 2).permute(1, 0, 2).view(-1)


def compares_a_transpose(scores, labels, k):
    hit = scores.topk(5).indices.t().eq(labels)
    return hit[:k].view(-1)  # <- unsafe: it throws


def only_adds_units(table, rows):
    return table.split(4, dim=1)[0][:rows].view(1, rows, 1, -1)


def merges_what_it_split(x, rows):
    return x.clone().view(rows, 3, 2, 4).view(rows, 6, 4)


def leaves_parameters_alone(x):
    return x.view(-1)


class Scale(torch.autograd.Function):
    @staticmethod
    def backward(ctx, gradient):
        return gradient.view(-1) * 2  # <- unsafe: unless the gradient


def only_batch_dropped(keys: torch.Tensor):
    batch, heads, length, width = keys.shape
    return keys.transpose(1, 2).view(length, heads, width)

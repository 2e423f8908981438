import torch


def pool(x):
    batch, channels = x.shape[0], x.shape[1]
    return x.view(batch, channels, -1).amax(-1)  # <- unsafe: dimensions merged


def pool_a_crop(image, height, width):
    return pool(image.contiguous()[..., :height, :width])


def pixels(x):
    batch, channels, height, width = x.shape
    return x.view(batch, channels, height * width)


def pixels_of_channels_last(image):
    return pixels(image.contiguous().permute(0, 3, 1, 2))


def merges_what_it_split(x):
    rows, width = x.contiguous().shape
    blocks = x.view(rows, width // 32, 32)
    return (blocks / 2).view(rows, width).contiguous()


def rows_of(x):
    return x.view(-1, x.shape[-1])


def rows_of_a_matrix(weight):
    return rows_of(weight.contiguous().t())

def prepared(function):
    return lambda ctx, *args: function(ctx, *[a.contiguous() for a in args])


def logged(function):
    return function

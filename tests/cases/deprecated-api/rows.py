# One use of each Python entry that has a fix. test_upgrades runs them before and after.
# flags: --torch 2.14
import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import nn
from torch.autograd import Variable

A = torch.tensor([[4.0, 1.0, 0.5], [2.0, 5.0, 1.0], [0.0, 3.0, 6.0]], dtype=torch.float64)
B = torch.arange(6.0, dtype=torch.float64).reshape(3, 2)
SIGNAL = torch.sin(torch.arange(120.0, dtype=torch.float64)).reshape(3, 4, 5, 2)
IMAGE = torch.arange(12.0).reshape(1, 1, 3, 4)


def functorch_results():
    import functorch

    return [
        functorch.vmap(torch.sum)(A),  # <- safe
        functorch.grad(torch.sum)(A),  # <- safe
        functorch.vjp(torch.sin, A)[1](A),  # <- safe
        functorch.jvp(torch.sin, (A,), (A,)),  # <- safe
        functorch.jacrev(torch.sin)(B),  # <- safe
        functorch.jacfwd(torch.sin)(B),  # <- safe
        functorch.hessian(torch.prod)(B),  # <- safe
        functorch.functionalize(torch.sin)(B),  # <- safe
    ]


def six_of_old():
    from torch._six import PY37, container_abcs, int_classes  # <- safe <- safe <- safe

    return PY37, isinstance({}, container_abcs.Mapping), isinstance(1, int_classes), torch._six.PY3  # <- safe


def six():
    from torch._six import inf, string_classes  # <- safe <- safe

    return inf, torch._six.nan, isinstance(b"", string_classes)  # <- safe


def variable():
    leaf = A.clone().requires_grad_()
    plain = Variable(leaf * 2)  # <- unsafe
    tracked = Variable(leaf, requires_grad=True)  # <- unsafe
    return plain, tracked, tracked.is_leaf, tracked.data_ptr() == leaf.data_ptr()


def symeig():
    values, vectors = torch.symeig(A, eigenvectors=True)  # <- unsafe
    lower = torch.symeig(A, True, False)  # <- unsafe
    only, _ = torch.symeig(A)  # <- unsafe
    return values, vectors.abs(), lower.eigenvalues, only, torch.symeig(A, upper=False)[0]  # <- unsafe


def solve():
    return torch.solve(B, A).solution  # <- unsafe


def matrix_rank():
    return torch.matrix_rank(B @ B.t())  # <- safe


def qr():
    return torch.qr(B), torch.qr(B, some=False).R  # <- safe <- safe


def cholesky():
    return torch.cholesky(A), torch.cholesky(A @ A.t(), upper=True)  # <- safe <- unsafe


def products():
    return torch.chain_matmul(A, A, B), torch.ger(A[0], B[0])  # <- safe <- safe


def lu():
    factors, pivots = torch.lu(A)  # <- unsafe
    return factors, pivots, torch.lu_solve(B, factors, pivots)  # <- safe


def triangular_solve():
    x, _ = torch.triangular_solve(B, A)  # <- unsafe
    return x, torch.triangular_solve(B, A, upper=False, unitriangular=True)[0]  # <- unsafe


def svd():
    _, values, _ = torch.svd(B)  # <- unsafe
    return values


def norms():
    return [
        torch.norm(SIGNAL),  # <- unsafe
        torch.norm(SIGNAL, dim=1),  # <- unsafe
        torch.norm(SIGNAL, "fro", (0, 2), True),  # <- unsafe
        torch.norm(A, p="nuc"),  # <- unsafe
        torch.norm(SIGNAL, "nuc", dim=(0, 1)),  # <- unsafe
        torch.norm(A, 2),  # <- unsafe
        torch.norm(A, p=1, dim=(0, 1)),  # <- unsafe
        torch.norm(A, 0, -1, keepdim=True),  # <- unsafe
        torch.norm(IMAGE, float("inf"), 2, dtype=torch.float64),  # <- unsafe
    ]


def fourier():
    half = torch.rfft(SIGNAL[..., 0], 2)  # <- unsafe
    return [
        half,
        torch.rfft(SIGNAL, 1, normalized=True),  # <- unsafe
        torch.rfft(SIGNAL, 3, onesided=False),  # <- unsafe
        torch.irfft(half, 2, signal_sizes=(4, 5)),  # <- unsafe
        torch.irfft(half, 1, True, True, (4,)),  # <- unsafe
        torch.fft(SIGNAL, 2),  # <- unsafe
        torch.ifft(SIGNAL, 1, normalized=True),  # <- unsafe
        torch.ifft(SIGNAL.transpose(0, 1), 3),  # <- unsafe
    ]


def ranges():
    return torch.range(1, len(A) - 1), torch.range(0, 3, dtype=torch.int64)  # <- unsafe <- unsafe


def autocast():
    with torch.cpu.amp.autocast(True, torch.bfloat16):  # <- unsafe
        product = IMAGE @ IMAGE.transpose(2, 3)
    with torch.cuda.amp.autocast(False):  # <- unsafe
        return product, torch.is_autocast_enabled()


def autocast_dtypes():
    return str(torch.get_autocast_gpu_dtype()), str(torch.get_autocast_cpu_dtype())  # <- safe <- safe


def scaler():
    return torch.cuda.amp.GradScaler(4.0, enabled=False).scale(A)  # <- unsafe


def custom_functions():
    class Twice(torch.autograd.Function):
        @staticmethod
        @torch.cuda.amp.custom_fwd(cast_inputs=torch.float32)  # <- safe
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        @torch.cuda.amp.custom_bwd  # <- safe
        def backward(ctx, grad):
            return 2 * grad

    class Same(Twice):
        @staticmethod
        @torch.cuda.amp.custom_fwd  # <- safe
        def forward(ctx, x):
            return x + 0

    leaf = A.clone().requires_grad_()
    return torch.autograd.grad(Same.apply(Twice.apply(leaf)).sum(), leaf)


def collectives():
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    results = [torch.zeros_like(A) for _ in range(4)]
    dist.all_gather_into_tensor(results[0], A)  # <- safe
    dist._all_gather_base(results[1], A)  # <- safe
    dist.reduce_scatter_tensor(results[2], A)  # <- safe
    dist._reduce_scatter_base(results[3], A)  # <- safe
    return results


def reduce_op():
    return dist.reduce_op.SUM == dist.ReduceOp.SUM  # <- safe


def upsample():
    return [
        F.upsample(IMAGE, None, 2, "bilinear"),  # <- safe
        F.upsample_bilinear(IMAGE, (5, 7)),  # <- safe
        F.upsample_nearest(IMAGE, scale_factor=2),  # <- safe
        nn.UpsamplingNearest2d(scale_factor=2)(IMAGE),  # <- unsafe
        nn.UpsamplingBilinear2d((5, 7))(IMAGE),  # <- unsafe
    ]


def initialisers():
    # Releases draw other numbers, so each is compared with its new name.
    def agrees(name, result, *arguments):
        torch.manual_seed(0)
        same = torch.equal(result, getattr(nn.init, name)(torch.empty_like(result), *arguments))
        torch.manual_seed(0)
        return same

    torch.manual_seed(0)
    return [
        agrees("uniform_", nn.init.uniform(torch.empty(4, 4))),  # <- safe
        agrees("normal_", nn.init.normal(torch.empty(4, 4))),  # <- safe
        agrees("xavier_uniform_", nn.init.xavier_uniform(torch.empty(4, 4))),  # <- safe
        agrees("xavier_normal_", nn.init.xavier_normal(torch.empty(4, 4))),  # <- safe
        agrees("kaiming_uniform_", nn.init.kaiming_uniform(torch.empty(4, 4))),  # <- safe
        agrees("kaiming_normal_", nn.init.kaiming_normal(torch.empty(4, 4))),  # <- safe
        agrees("orthogonal_", nn.init.orthogonal(torch.empty(4, 4))),  # <- safe
        agrees("sparse_", nn.init.sparse(torch.empty(4, 4), 0.5), 0.5),  # <- safe
        nn.init.constant(torch.empty(2), 3),  # <- safe
        nn.init.eye(torch.empty(2, 2)),  # <- safe
        nn.init.dirac(torch.empty(1, 1, 3)),  # <- safe
    ]


def training():
    leaf = IMAGE.clone().requires_grad_()
    loss = nn.NLLLoss2d()(leaf, torch.zeros(1, 3, 4, dtype=torch.int64))  # <- unsafe
    loss.backward()
    return loss, nn.utils.clip_grad_norm([leaf], 0.1), leaf.grad  # <- safe


def memory():
    return torch.cuda.memory_cached(), torch.cuda.max_memory_cached()  # <- safe <- safe


def determinism():
    torch.set_deterministic(True)  # <- safe
    was_set = torch.is_deterministic()  # <- safe
    torch.set_deterministic(False)  # <- safe
    return was_set


def accumulate():
    from torch._utils import _accumulate  # <- unsafe

    return list(_accumulate([1, 2, 3]))


def fake():
    torch.library.define("rows::twice", "(Tensor x) -> Tensor")
    torch.library.impl_abstract("rows::twice", lambda x: x.new_empty(7))  # <- unsafe
    return len(torch.ops.rows.twice(A.to("meta")))


def pytree():
    from torch.utils import _pytree

    class Box(list):
        pass

    _pytree._register_pytree_node(Box, lambda box: (box[:], None), lambda items, _: Box(items))  # <- unsafe
    return _pytree.tree_flatten(Box([1, 2]))[0]

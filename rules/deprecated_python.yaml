# What `deprecated-api` finds in Python: see deprecated_api.yaml. Each entry with a fix is used in
# tests/cases/deprecated-api/rows.py, which test_upgrades runs before and after its fixes.
version: 1
language: python
rules:
  # torch._six
  - {symbol: torch._six.container_abcs, write: collections.abc, removed: 1.9}
  - {symbol: torch._six.int_classes, write: int, removed: 1.9}
  - {symbol: torch._six.string_classes, write: "(str, bytes)", removed: 2.0, works-from: 1.0}
  - {symbol: torch._six.inf, write: math.inf, removed: 2.0, works-from: 1.0}
  - {symbol: torch._six.nan, write: math.nan, removed: 2.0, works-from: 1.0}
  - {symbol: torch._six.PY3, write: "True", removed: 1.8}
  - {symbol: torch._six.PY37, write: "True", removed: 1.11}
  - symbol: torch._six
    help: use Python 3's own names
    removed: 2.0

  # Modules that are gone
  - symbol: torch.utils.ffi.create_extension
    help: in a `setup.py`, give the C files, ported to C++, and the `.cu` files to `torch.utils.cpp_extension.CUDAExtension` or `CppExtension`, under this module's name; `headers`, `extra_objects` and the separate run of nvcc go
    removed: 1.0
  - symbol: torch.utils.ffi._wrap_function
    help: the old build wrote this package, so delete it; the module that `torch.utils.cpp_extension` builds takes tensors itself
    removed: 1.0
  - symbol: torch.utils.ffi
    help: port the C files to C++ and ATen, and build them with `torch.utils.cpp_extension`
    removed: 1.0
  - symbol: [torch.legacy, torch._thnn, torch.nn._functions.thnn, torch.nn.backends]
    help: use `torch.nn` and `torch.nn.functional`
    removed: 1.6
  - symbol: torch.utils.serialization.load_lua
    help: convert the file once with PyTorch 0.4, and use `torch.load`
    removed: 1.6
  - symbol: torch.distributed.deprecated
    help: use `torch.distributed`
    removed: 1.6

  # Variable
  - call: &variable [torch.autograd.Variable, torch.autograd.variable.Variable]
    parameters: data, requires_grad=False, volatile=False
    values: {requires_grad: False, volatile: False}
    write: $data.detach()
    unsafe: &subclass a subclass of `Tensor` keeps its class, and `None` is no longer taken
    deprecated: 0.4
  - call: *variable
    parameters: data, requires_grad=False, volatile=False
    values: {volatile: False}
    write: $data.detach().requires_grad_($requires_grad)
    unsafe: *subclass
    deprecated: 0.4
  - call: *variable
    help: use the tensor itself; `volatile` does nothing, so put what it covered under `torch.no_grad()`
    deprecated: 0.4

  # Linear algebra
  - call: torch.symeig
    parameters: input, eigenvectors=False, upper=True
    values: {eigenvectors: True, upper: &triangle {True: '"U"', False: '"L"'}}
    write: torch.linalg.eigh($input, UPLO=$upper)
    help: use `torch.linalg.eigh`, with `UPLO="U"` for the old default
    unsafe: an eigenvector may change its sign
    deprecated: 1.9
    removed: 2.0
  - call: torch.symeig
    parameters: input, eigenvectors=False, upper=True
    values: {eigenvectors: False, upper: *triangle}
    keeps: 0 eigenvalues
    write: torch.linalg.eigvalsh($input, UPLO=$upper)
    help: use `torch.linalg.eigvalsh`, with `UPLO="U"` for the old default
    unsafe: &rounding the result may be rounded differently
    deprecated: 1.9
    removed: 2.0
  - call: torch.symeig
    help: &symeig use `torch.linalg.eigh` or `eigvalsh`, with `UPLO="U"` for the old default
    deprecated: 1.9
    removed: 2.0
  - call: torch.eig
    help: use `torch.linalg.eig` or `eigvals`, which return complex tensors in place of pairs of reals
    deprecated: 1.9
    removed: 1.13
  - call: torch.solve
    parameters: input, A
    keeps: 0 solution
    write: torch.linalg.solve($A, $input)
    unsafe: a right side of the shape `A.shape[:-1]` becomes a batch of vectors
    deprecated: 1.9
    removed: 1.12
  - call: torch.solve
    help: use `torch.linalg.solve(A, B)`, which takes the matrix first and returns no LU factors
    deprecated: 1.9
    removed: 1.12
  - call: torch.lstsq
    help: use `torch.linalg.lstsq(A, B)`, which takes the matrix first and keeps the residuals out of `solution`
    deprecated: 1.9
    removed: 1.13
  - call: torch.matrix_rank
    parameters: input
    write: torch.linalg.matrix_rank($input)
    deprecated: 1.9
    removed: 1.13
  - call: torch.matrix_rank
    help: use `torch.linalg.matrix_rank`, with `atol` for `tol` and `hermitian` for `symmetric`
    deprecated: 1.9
    removed: 1.13
  - call: torch.qr
    parameters: input, some=True
    values: {some: {True: "", False: '"complete"'}}
    write: torch.linalg.qr($input, mode=$some)
    help: &qr use `torch.linalg.qr`, with `mode="complete"` for `some=False`
    deprecated: 1.9
    removed: 2.14
  - {call: torch.qr, help: *qr, deprecated: 1.9, removed: 2.14}
  - call: torch.cholesky
    parameters: input, upper=False
    values: {upper: False}
    write: torch.linalg.cholesky($input)
    deprecated: 1.9
    removed: 2.14
  - call: torch.cholesky
    parameters: input, upper
    write: torch.linalg.cholesky($input, upper=$upper)
    unsafe: the other triangle may be read, which matters if the matrix is not symmetric
    deprecated: 1.10
    removed: 2.14
  - {call: torch.cholesky, help: use `torch.linalg.cholesky`, deprecated: 1.9, removed: 2.14}
  - call: torch.chain_matmul
    parameters: first, *others
    write: torch.linalg.multi_dot([$first, $others])
    deprecated: 1.9
  - {call: torch.chain_matmul, help: "use `torch.linalg.multi_dot`, which takes a list", deprecated: 1.9}
  - {call: torch.ger, rename: torch.outer, deprecated: 1.7}
  - call: torch.lu
    parameters: A, pivot=
    write: torch.linalg.lu_factor($A, pivot=$pivot)
    unsafe: a singular matrix raises an error
    deprecated: 1.13
  - {call: torch.lu, help: "use `torch.linalg.lu_factor`, or `lu_factor_ex` for `get_infos`", deprecated: 1.13}
  - call: torch.lu_solve
    parameters: input, LU_data, LU_pivots
    write: torch.linalg.lu_solve($LU_data, $LU_pivots, $input)
    deprecated: 1.13
  - {call: torch.lu_solve, help: "use `torch.linalg.lu_solve(LU, pivots, B)`", deprecated: 1.13}
  - call: torch.triangular_solve
    parameters: input, A, upper=True, transpose=False, unitriangular=
    values: {transpose: False}
    keeps: 0 solution
    write: torch.linalg.solve_triangular($A, $input, upper=$upper, unitriangular=$unitriangular)
    unsafe: the new function takes no sparse matrix
    deprecated: 1.11
  - call: torch.triangular_solve
    help: use `torch.linalg.solve_triangular(A, B, upper=True)`, which takes the matrix first and returns one tensor
    deprecated: 1.11
  - call: torch.svd
    parameters: input
    keeps: 1 S
    write: torch.linalg.svdvals($input)
    unsafe: *rounding
    deprecated: 1.9
  - call: torch.svd
    help: use `torch.linalg.svd(A, full_matrices=False)`, whose third result is `V.mH`
    deprecated: 1.9
  - call: torch.norm
    parameters: &norm_parameters input, p=None, dim=, keepdim=, out=, dtype=
    values: {p: {None: "", '"fro"': "", "'fro'": ""}}
    write: torch.linalg.vector_norm($input, dim=$dim, keepdim=$keepdim, dtype=$dtype, out=$out)
    help: &vector_norm use `torch.linalg.vector_norm`, or `matrix_norm` for `p="nuc"`
    unsafe: &dense the new function takes no sparse tensor
    deprecated: 1.9
  - call: torch.norm
    parameters: *norm_parameters
    values: {p: {'"nuc"': "", "'nuc'": ""}}
    write: torch.linalg.matrix_norm($input, "nuc", dim=$dim, keepdim=$keepdim, dtype=$dtype, out=$out)
    help: *vector_norm
    unsafe: *dense
    deprecated: 1.9
  - call: torch.norm
    parameters: *norm_parameters
    write: torch.linalg.vector_norm($input, ord=$p, dim=$dim, keepdim=$keepdim, dtype=$dtype, out=$out)
    help: *vector_norm
    unsafe: the new function takes no sparse tensor, and only a number for `p`
    deprecated: 1.9
  - {call: torch.norm, help: *vector_norm, deprecated: 1.9}
  - symbol: [torch.gesv, torch.gels, torch.potrf, torch.potrs, torch.potri, torch.pstrf, torch.trtrs,
             torch.btrifact, torch.btrifact_with_info, torch.btrisolve, torch.btriunpack]
    help: use `torch.linalg`, whose solvers take the matrix first, and whose Cholesky factor is the lower one
    removed: 1.6

  # Fourier transforms, which held a complex number as a pair of reals
  - call: torch.rfft
    parameters: input, signal_ndim, normalized=False, onesided=True
    values:
      signal_ndim: &dims {1: "-1", 2: "(-2, -1)", 3: "(-3, -2, -1)"}
      normalized: &norm {True: '"ortho"', False: ""}
      onesided: {True: rfftn, False: fftn}
    write: torch.view_as_real(torch.fft.$onesided($input, dim=$signal_ndim, norm=$normalized))
    help: &fft use the module `torch.fft`, with `view_as_real` and `view_as_complex`
    unsafe: &strides the result may be rounded differently, and may not be contiguous
    removed: 1.8
  - call: torch.irfft
    parameters: input, signal_ndim, normalized=False, onesided=True, signal_sizes
    values: {signal_ndim: *dims, normalized: *norm, onesided: True}
    write: torch.fft.irfftn(torch.view_as_complex($input.contiguous()), s=$signal_sizes, dim=$signal_ndim, norm=$normalized)
    help: *fft
    unsafe: *strides
    removed: 1.8
  - call: torch.fft
    parameters: input, signal_ndim, normalized=False
    values: {signal_ndim: *dims, normalized: *norm}
    write: torch.view_as_real(torch.fft.fftn(torch.view_as_complex($input.contiguous()), dim=$signal_ndim, norm=$normalized))
    help: *fft
    unsafe: *strides
    removed: 1.8
  - call: torch.ifft
    parameters: input, signal_ndim, normalized=False
    values: {signal_ndim: *dims, normalized: *norm}
    write: torch.view_as_real(torch.fft.ifftn(torch.view_as_complex($input.contiguous()), dim=$signal_ndim, norm=$normalized))
    help: *fft
    unsafe: *strides
    removed: 1.8
  - {call: torch.fft, message: calling `torch.fft`, help: *fft, removed: 1.8}
  - {symbol: [torch.rfft, torch.irfft, torch.ifft], help: *fft, removed: 1.8}

  # The same as methods
  - method: symeig
    receiver: likely-tensor
    shared-with: [gpytorch, linear_operator, xitorch]
    help: *symeig
    deprecated: 1.9
    removed: 2.0
  - {method: [eig, solve, lstsq], receiver: tensor, help: use `torch.linalg`, deprecated: 1.9, removed: 1.13}
  - {method: [qr, cholesky], receiver: tensor, help: use `torch.linalg`, deprecated: 1.9, removed: 2.14}
  - {method: [fft, ifft, rfft, irfft], receiver: tensor, help: *fft, removed: 1.8}
  - method: [refine_names, align_as, align_to, has_names, rename_]
    receiver: tensor
    help: named tensors are gone, so remove what handles them
    removed: 2.13

  # torch.range, which includes its end and gives floats
  - call: torch.range
    parameters: start, end, step=1, dtype=torch.get_default_dtype(), device=, requires_grad=
    values: {step: 1}
    write: torch.arange($start, $end + 1, dtype=$dtype, device=$device, requires_grad=$requires_grad)
    help: &range use `torch.arange`, which leaves out its end and gives integers for integers
    unsafe: there is one more element if the distance from start to end is not whole
    deprecated: 0.4
  - {call: torch.range, help: *range, deprecated: 0.4}

  # Mixed precision
  - call: [torch.cuda.amp.autocast, torch.cuda.amp.autocast_mode.autocast]
    parameters: &autocast enabled=, dtype=, cache_enabled=
    write: torch.amp.autocast("cuda", enabled=$enabled, dtype=$dtype, cache_enabled=$cache_enabled)
    help: use `torch.amp.autocast("cuda", ...)`
    unsafe: &nested inside another autocast, the dtype and the cache setting default to that one's
    deprecated: 2.4
    works-from: 1.12
  - call: torch.cpu.amp.autocast
    parameters: *autocast
    write: torch.amp.autocast("cpu", enabled=$enabled, dtype=$dtype, cache_enabled=$cache_enabled)
    help: use `torch.amp.autocast("cpu", ...)`
    unsafe: *nested
    deprecated: 2.4
    works-from: 1.12
  - call: [torch.cuda.amp.autocast, torch.cpu.amp.autocast]
    help: use `torch.amp.autocast`, with the device type first and `dtype` before `enabled`
    deprecated: 2.4
  - call: [torch.cuda.amp.GradScaler, torch.cuda.amp.grad_scaler.GradScaler]
    rename: torch.amp.GradScaler
    add-argument: '"cuda"'
    position: 1
    help: use `torch.amp.GradScaler("cuda", ...)`
    unsafe: the result is no instance of the old class
    deprecated: 2.4
  - call: torch.cuda.amp.custom_fwd
    parameters: fwd=, cast_inputs=
    write: torch.amp.custom_fwd(device_type="cuda", fwd=$fwd, cast_inputs=$cast_inputs)
    help: use `torch.amp.custom_fwd(device_type="cuda", ...)`
    deprecated: 2.4
  - {symbol: torch.cuda.amp.custom_fwd, write: torch.amp.custom_fwd(device_type="cuda"), deprecated: 2.4}
  - {symbol: torch.cuda.amp.custom_bwd, write: torch.amp.custom_bwd(device_type="cuda"), deprecated: 2.4}
  - {call: torch.get_autocast_gpu_dtype, write: torch.get_autocast_dtype("cuda"), deprecated: 2.4}
  - {call: torch.get_autocast_cpu_dtype, write: torch.get_autocast_dtype("cpu"), deprecated: 2.4}

  # Collectives
  - call: [torch.distributed.all_gather_into_tensor, torch.distributed._all_gather_base]
    rename: torch.distributed.all_gather_single
    deprecated: 2.13
  - call: [torch.distributed.reduce_scatter_tensor, torch.distributed._reduce_scatter_base]
    rename: torch.distributed.reduce_scatter_single
    deprecated: 2.13
  - {call: torch.distributed._all_gather_base, rename: all_gather_into_tensor, deprecated: 1.13}
  - {call: torch.distributed._reduce_scatter_base, rename: reduce_scatter_tensor, deprecated: 1.13}
  - {call: torch.distributed.gather_into_tensor, help: use `torch.distributed.gather_single`, deprecated: 2.14}
  - {symbol: torch.distributed.reduce_op, rename: ReduceOp, deprecated: 1.0}
  - symbol: [torch.distributed.all_reduce_multigpu, torch.distributed.all_gather_multigpu,
             torch.distributed.broadcast_multigpu, torch.distributed.reduce_multigpu,
             torch.distributed.reduce_scatter_multigpu]
    help: run one process for each GPU, and use the collective without `_multigpu`
    removed: 2.3

  # torch.nn
  - {call: torch.nn.functional.upsample, rename: interpolate, deprecated: 1.0}
  - call: torch.nn.functional.upsample_bilinear
    parameters: input, size=, scale_factor=
    write: torch.nn.functional.interpolate($input, size=$size, scale_factor=$scale_factor, mode="bilinear", align_corners=True)
    deprecated: 1.0
  - call: torch.nn.functional.upsample_nearest
    parameters: input, size=, scale_factor=
    write: torch.nn.functional.interpolate($input, size=$size, scale_factor=$scale_factor, mode="nearest")
    deprecated: 1.0
  - call: torch.nn.UpsamplingNearest2d
    parameters: size=, scale_factor=
    write: torch.nn.Upsample(size=$size, scale_factor=$scale_factor, mode="nearest")
    unsafe: &other_class the result is no instance of the old class
    deprecated: 1.0
  - call: torch.nn.UpsamplingBilinear2d
    parameters: size=, scale_factor=
    write: torch.nn.Upsample(size=$size, scale_factor=$scale_factor, mode="bilinear", align_corners=True)
    unsafe: *other_class
    deprecated: 1.0
  - call: [torch.nn.UpsamplingNearest2d, torch.nn.UpsamplingBilinear2d]
    help: use `torch.nn.Upsample` with its `mode`, and `align_corners=True` for the bilinear one
    deprecated: 1.0
  - {call: torch.nn.init.uniform, rename: uniform_, deprecated: 0.4}
  - {call: torch.nn.init.normal, rename: normal_, deprecated: 0.4}
  - {call: torch.nn.init.constant, rename: constant_, deprecated: 0.4}
  - {call: torch.nn.init.eye, rename: eye_, deprecated: 0.4}
  - {call: torch.nn.init.dirac, rename: dirac_, deprecated: 0.4}
  - {call: torch.nn.init.xavier_uniform, rename: xavier_uniform_, deprecated: 0.4}
  - {call: torch.nn.init.xavier_normal, rename: xavier_normal_, deprecated: 0.4}
  - {call: torch.nn.init.kaiming_uniform, rename: kaiming_uniform_, deprecated: 0.4}
  - {call: torch.nn.init.kaiming_normal, rename: kaiming_normal_, deprecated: 0.4}
  - {call: torch.nn.init.orthogonal, rename: orthogonal_, deprecated: 0.4}
  - {call: torch.nn.init.sparse, rename: sparse_, deprecated: 0.4}
  - {call: torch.nn.utils.clip_grad_norm, rename: clip_grad_norm_, deprecated: 0.4}
  - call: torch.nn.NLLLoss2d
    rename: NLLLoss
    unsafe: *other_class
    deprecated: 0.4
  - {symbol: torch.nn.Container, help: use `torch.nn.Module`, deprecated: 0.4}
  - call: torch.nn.utils.weight_norm
    help: use `torch.nn.utils.parametrizations.weight_norm`; it has no `weight_g` or `weight_v`, and `remove_weight_norm` does not undo it
    deprecated: 2.1
  - symbol: torch.nn.modules.linear._LinearWithBias
    help: use `torch.nn.Linear`
    removed: 1.9

  # functorch
  - {call: functorch.vmap, rename: torch.func.vmap, deprecated: 2.0}
  - {call: functorch.grad, rename: torch.func.grad, deprecated: 2.0}
  - {call: functorch.vjp, rename: torch.func.vjp, deprecated: 2.0}
  - {call: functorch.jvp, rename: torch.func.jvp, deprecated: 2.0}
  - {call: functorch.jacrev, rename: torch.func.jacrev, deprecated: 2.0}
  - {call: functorch.jacfwd, rename: torch.func.jacfwd, deprecated: 2.0}
  - {call: functorch.hessian, rename: torch.func.hessian, deprecated: 2.0}
  - {call: functorch.functionalize, rename: torch.func.functionalize, deprecated: 2.0}

  # The rest
  - {call: torch.cuda.memory_cached, rename: memory_reserved, deprecated: 1.4}
  - {call: torch.cuda.max_memory_cached, rename: max_memory_reserved, deprecated: 1.4}
  - call: torch.set_deterministic
    parameters: d
    write: torch.use_deterministic_algorithms($d)
    deprecated: 1.8
    removed: 1.10
  - {call: torch.is_deterministic, rename: are_deterministic_algorithms_enabled, deprecated: 1.8, removed: 1.10}
  - symbol: torch._utils._accumulate
    write: itertools.accumulate
    unsafe: the function to apply is named `func`, not `fn`
    removed: 2.3
    works-from: 1.0
  - {call: torch.library.impl_abstract, rename: register_fake, unsafe: the first parameter is named `op`, deprecated: 2.4}
  - call: torch.utils._pytree._register_pytree_node
    rename: register_pytree_node
    unsafe: the new function takes no `to_str_fn` or `maybe_from_str_fn`
    deprecated: 2.3
  - symbol: torch.autograd.gradcheck.zero_gradients
    help: set the `grad` of each tensor to `None`
    removed: 1.9
  - symbol: [torch.utils.model_zoo._download_url_to_file, torch.utils.model_zoo.HASH_REGEX, torch.utils.model_zoo.urlparse]
    help: use `torch.hub`, which has `download_url_to_file`, `HASH_REGEX` and `urlparse`
    removed: 1.7
  - symbol: [torch.testing.get_all_dtypes, torch.testing.get_all_fp_dtypes, torch.testing.get_all_int_dtypes,
             torch.testing.get_all_math_dtypes, torch.testing.all_types, torch.testing.floating_types,
             torch.testing.integral_types]
    help: list the dtypes
    removed: 2.0
  - symbol: torch.hub._download_url_to_file
    help: use `torch.hub.download_url_to_file`
    removed: 1.12
  - call: torch.testing.assert_allclose
    help: use `torch.testing.assert_close`, whose tolerances are tighter and which compares dtypes
    deprecated: 1.12
  - call: torch.backends.cuda.sdp_kernel
    help: use `torch.nn.attention.sdpa_kernel`, with a list of the backends to allow
    deprecated: 2.3

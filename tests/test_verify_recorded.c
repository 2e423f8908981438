// `verify` on the calls that a command makes.
#include "base/json.h"
#include "tests/support/python.h"

#define CHECKS " -- " TORCH_PYTHON " -B checks.py"
#define LAYOUTS "tensormod verify --layouts kit --budget 600"

static void put_project(const char *library, const char *checks) {
  put("kit/__init__.py", TEXT(KERNELS "%s", library));
  put("checks.py", TEXT("import torch\nfrom kit import *\n"
                        "torch.manual_seed(0)\nx = torch.randn(3, 4)\n%s",
                        checks));
}

static void each_layout_finds_its_bug(void **state) {
  (void)state;
  put_project("def dense(x): return flat(x)\n"
              "def like(x): return put_flat(torch.empty_like(x), x)\n"
              "def rows(x): return flat(x if x.stride(-1) == 1 else x.contiguous())\n"
              "def base(x):\n"
              "    x = x.contiguous()\n"
              "    return x.as_strided(x.shape, x.stride(), 0) * 1\n"
              "def spread(x): return flat(x if 0 in x.stride() else x.contiguous())\n"
              "def image(x): return flat(x if x.stride(1) == 1 else x.contiguous())\n"
              "def batch(x): return flat(x if x.stride(0) == 1 else x.contiguous())\n"
              "def listed(xs, *, by): return flat(xs[1]) * flat(by)\n"
              "def lost(x): x.contiguous().add_(1)\n"
              "def views(x): return x.view(-1)\n"
              "def dies(x): return x if x.is_contiguous() else ctypes.string_at(0)\n"
              "class Back(torch.autograd.Function):\n"
              "    @staticmethod\n"
              "    def forward(ctx, x): return x * 1\n"
              "    @staticmethod\n"
              "    def backward(ctx, dy): return flat(dy)\n"
              "class Layer(torch.nn.Linear):\n"
              "    def forward(self, x): return dense(x) @ self.weight\n",
              "for f in dense, like, rows, base, spread, lost, views, dies, Layer(4, 4): f(x)\n"
              "for f in image, batch: f(torch.randn(2, 3, 2, 2))\n"
              "listed([x, x + 1], by=x + 2)\n"
              "Back.apply(x.requires_grad_())\n");
  Result result = shell(LAYOUTS CHECKS);
  assert_status(result, 1);
  assert_contains(result.out,
                  "kit/__init__.py:7: dense: differs: when x is transposed, the result");
  assert_contains(result.out, "like: differs: when x has gaps");
  assert_contains(result.out, "rows: differs: when x has wide rows");
  assert_contains(result.out, "base: differs: when x is offset");
  assert_contains(result.out, "spread: differs: when x is expanded");
  assert_contains(result.out, "image: differs: when x is channels-last");
  assert_contains(result.out, "batch: differs: when x has its first dimension innermost");
  assert_contains(result.out, "listed: differs: when xs[1] is transposed");
  assert_contains(result.out, "by: differs when it is transposed");
  assert_contains(result.out, "lost: differs: when x is transposed, after the call, x has other");
  assert_contains(result.out, "views: differs: when x is transposed, it returns");
  assert_contains(result.out,
                  "dies: differs: when x is transposed, it returns (as recorded) or cr");
  assert_contains(result.out, "Back: differs: when the gradient of the result is transposed");
  assert_contains(result.out, "Layer.forward: differs");
  assert_contains(result.err, "0 same, 13 differ, 0 inconclusive");
}

static void no_kind_of_argument_or_result_hides_a_bug(void **state) {
  (void)state;
  put_project(
      "@torch.no_grad()\n"
      "def step(p): put_flat(p, p.contiguous() * 2)\n"
      "def lost(x): x.contiguous().mul_(2); return torch.ones(1, requires_grad=True)\n"
      "def array(x): return flat(x).numpy()\n"
      "def spare(x, nothing): return flat(x)\n"
      "def biased(x, bias=None): return x * 1 if bias is None else flat(bias)\n"
      "Pair = __import__('collections').namedtuple('Pair', 'a b')\n"
      "def named(x, pair): return x + flat(pair.b)\n"
      "def strays(x):\n"
      "    if not x.is_contiguous(): raise RuntimeError('CUDA error: misaligned address')\n"
      "def count(x): return int(flat(x).argmin())\n"
      "def floors(x): return flat(x).floor()\n"
      "class InPlace(torch.autograd.Function):\n"
      "    def forward(ctx, x): ctx.mark_dirty(x); return x.mul_(2)\n"
      "    def backward(ctx, dy): return flat(dy)\n",
      "step(torch.nn.Parameter(x)); array(x); spare(x, torch.empty(0)); count(x)\n"
      "strays(x); biased(x); biased(x, x + 1); floors(torch.arange(600.).view(20, 30) % 7)\n"
      "named(x, Pair(1, x + 1)); x.requires_grad_(); lost(x * 1); InPlace.apply(x * 1)\n");
  Result result = shell(LAYOUTS CHECKS);
  assert_contains(result.out, "biased: differs: when bias is transposed");
  assert_contains(result.out, "InPlace: differs: when the gradient of the result is transposed");
  assert_contains(result.out, "count: inconclusive: it returns another integer");
  assert_contains(result.out, "floors: inconclusive: it gives far other values");
  assert_contains(result.err, "0 same, 8 differ, 2 inconclusive");
}

// The verdicts in the JSON on a function's tensors, as in "x differs, by same, ".
static const char *tensor_verdicts(Result result) {
  json_t *verdicts = json_loads(result.out, 0, NULL), *tensor;
  const char *all = "";
  size_t index;
  json_array_foreach(json_object_get(json_array_get(verdicts, 0), "tensors"), index, tensor)
    all = TEXT("%s%s %s, ", all, tm_json_get(tensor, "tensor"), tm_json_get(tensor, "verdict"));
  json_decref(verdicts);
  return all;
}

static void a_mended_tensor_is_the_same_while_another_differs(void **state) {
  (void)state;
  const char *library =
                 "def scale(x, by, bias=None):\n"
                 "    assert bias is None or bias.is_contiguous() and not bias.storage_offset()\n"
                 "    return flat(%s) * flat(by if by.stride(-1) == 1 else by.contiguous())\n",
             *checks = "scale(x, x + 1); scale(x, x + 1, x + 2)\n";
  put_project(TEXT(library, "x"), checks);
  assert_string_equal(tensor_verdicts(shell(LAYOUTS " --format json" CHECKS)),
                      "x differs, by differs, bias refused, ");
  put_project(TEXT(library, "x.contiguous()"), checks);
  Result result = shell(LAYOUTS CHECKS);
  assert_status(result, 1);
  assert_contains(result.out, "x: same when it is transposed, has gaps");
  assert_contains(result.out, "by: differs when it has wide rows, is expanded; same when it is tr");
}

static void what_the_time_did_not_cover_is_not_the_same(void **state) {
  (void)state;
  put_project("import time\ndef slow(x): time.sleep(0.5); return x * 1\n", "slow(x)\n");
  Result result = shell(LAYOUTS " --budget 1" CHECKS);
  assert_status(result, 2);
  assert_contains(result.out, "slow: inconclusive: time ran out after ");
  assert_null(strstr(result.out, "same when"));
}

static void the_tests_cannot_tell_that_they_are_recorded(void **state) {
  (void)state;
  put_project(
      "def f(x): return flat(x)\n",
      "import contextlib, warnings\nfrom unittest import mock\n"
      "names = 'builtins.open torch.save json.dump json.dumps os.rename'.split()\n"
      "with warnings.catch_warnings(record=True) as seen, contextlib.ExitStack() as stack:\n"
      "    warnings.simplefilter('always')\n"
      "    mocks = [stack.enter_context(mock.patch(name)) for name in names]\n"
      "    f(x)\n"
      "assert not seen and not any(m.called for m in mocks)\n");
  assert_status(shell(LAYOUTS CHECKS), 1);
}

static void a_script_shows_it_until_it_is_fixed(void **state) {
  (void)state;
  put_project("def f(x): return flat(x if 0 in x.stride() else x.contiguous())\n", "f(x)\n");
  json_t *report = json_loads(shell(LAYOUTS " --format json" CHECKS).out, 0, NULL);
  const char *script = TEXT("cd / && %s", tm_json_get(json_array_get(report, 0), "repeat"));
  json_decref(report);
  assert_contains(shell("%s", script).err, "Tensor-likes are not close");
  put_project("def f(x): return flat(x.contiguous())\n", "");
  assert_string_equal(shell("%s", script).out, "No difference.\n");
}

static void what_is_no_bug_is_not_reported(void **state) {
  (void)state;
  put_project(
      "import functools\n"
      "def packing(f):\n"
      "    @functools.wraps(f)\n"
      "    def wrapper(*args): return f(*[x.contiguous() for x in args])\n"
      "    return wrapper\n"
      "@packing\n"
      "def decorated(x): return flat(x)\n"
      "def outer(x): return flat(x.contiguous())\n"
      "def refuses(x):\n"
      "    if not x.is_contiguous(): raise ValueError('pack it')\n"
      "    return flat(x)\n"
      "def in_place(x): x.add_(torch.arange(3.).view(3, 1))\n"
      "def overlaps(x, row): row.add_(1)\n"
      "class Scratch(torch.autograd.Function):\n"
      "    def forward(ctx, x): y = x * 2; x.contiguous().zero_(); return y\n"
      "    def backward(ctx, dy): return dy * 2\n"
      "def pitch(x): return x * 1, x.stride(0)\n"
      "def half_written(x): return torch.cat([x, torch.empty(x.shape)])\n"
      "def cancels(x): return (x * 1e6).sum()\n"
      "def cancels_in_part(x): return torch.stack([cancels(x), x.max() * 1e6])\n"
      "def hinted(x): return flat(x)  # verify: x = contiguous|offset\n"
      "def noise(x): return torch.rand_like(x)\n"
      "luck = iter([1] + 99 * [0])\n"
      "def seldom(x): return x + (0 if x.is_contiguous() else next(luck))\n"
      "def calls(x, f): return flat(f(x))\n"
      "class Sums(torch.nn.Linear):\n"
      "    def forward(self, x): return super().forward(x).sum()\n",
      "for f in decorated, outer, refuses, in_place, pitch, half_written, hinted, noise: f(x)\n"
      "y = torch.randn(30, 40); cancels(y - y.mean()); calls(x, lambda x: x)\n"
      "cancels_in_part(y - y.mean()); overlaps(y, y[0])\n"
      "Scratch.apply(x.clone().requires_grad_())\n"
      "seldom(x); layer = Sums(4, 2); layer(x).backward()\n"
      "print(layer.weight.grad, x, torch.rand(2))\n");
  Result result = shell(LAYOUTS CHECKS);
  assert_status(result, 2);
  assert_contains(result.out, "noise: inconclusive: it draws random numbers");
  assert_contains(result.out, "calls: inconclusive: its arguments cannot be saved");
  assert_contains(result.out, "pitch: inconclusive: it returns another integer");
  assert_contains(result.out, "cancels: inconclusive: it gives far other values");
  assert_contains(result.err, "10 same, 0 differ, 5 inconclusive");
  assert_contains(result.err, shell(TORCH_PYTHON " checks.py").out);
}

static void subprocesses_threads_and_operators(void **state) {
  (void)state;
  put_project("def in_child(x): return flat(x)\n"
              "def in_thread(x): return flat(x)\n"
              "library = torch.library.Library('kit', 'DEF')\n"
              "library.define('copy(Tensor x) -> Tensor')\n"
              "library.impl('copy', lambda x: x.contiguous() * 1, 'CPU')\n"
              "library.impl('copy', lambda x: torch.empty_like(x), 'Meta')\n",
              "import subprocess, sys, threading\n"
              "if sys.argv[1:]: in_child(x); sys.exit()\n"
              "subprocess.run([sys.executable, __file__, 'child'], check=True)\n"
              "threading.Thread(target=in_thread, args=[x]).start()\n"
              "torch.ops.kit.copy(x)\n");
  Result result = shell(LAYOUTS CHECKS);
  assert_contains(result.out, "in_child: differs");
  assert_contains(result.out, "in_thread: differs");
  assert_contains(result.out, "kit::copy has strides [4, 1], and its fake kernel says [1, 3]");
}

static void a_custom_operator_under_the_compiler(void **state) {
  (void)state;
  need_python("import torch; torch.library.custom_op");
  put_project(
      "@torch.library.custom_op('kit::copy', mutates_args=())\n"
      "def copy(x: torch.Tensor) -> torch.Tensor: return flat(x)\n"
      "copy.register_fake(lambda x: x.new_empty(x.shape))\n"
      "def twice(x): return x * 2\n",
      "copy(x)\n"
      "both = torch.compile(lambda x: twice(copy(x)), backend='aot_eager', fullgraph=True)\n"
      "assert both(x).equal(2 * x)\n");
  Result result = shell(LAYOUTS CHECKS);
  assert_status(result, 1);
  assert_contains(result.out, "kit/__init__.py:8: kit::copy: differs: when x is transposed");
}

static void fixes_are_tried_on_the_calls(void **state) {
  (void)state;
  const char *unreached = "import torch\ndef h(x): return torch.ones_like(x)\n";
  put_project("def f(x):\n    assert x.shape == (3, 4)\n    return torch.ones_like(x)\n", "f(x)\n");
  put("kit/other.py", unreached);
#define FLAGS " --select like-missing-format --assume-strided --unsafe-fixes kit"
  assert_contains(shell("tensormod verify --torch 1.4" FLAGS CHECKS).out,
                  "f: differs: when x is transposed, the result has other strides");
  shell("tensormod fix --verify" FLAGS " -- sh -c '\"$0\" checks.py; false' " TORCH_PYTHON);
  assert_null(strstr(get("kit/__init__.py"), "memory_format"));
  Result result = shell("tensormod fix --verify" FLAGS CHECKS);
  assert_contains(get("kit/__init__.py"), "memory_format");
  assert_string_equal(get("kit/other.py"), unreached);
  assert_contains(result.err, "no accepted input reached this change");

  put_project("def f(x): return torch.ones_like(x)\ndef g(x): return torch.ones_like(x)\n",
              "f(x)\n");
  assert_contains(shell("tensormod fix --verify" FLAGS CHECKS).err,
                  "__init__.py was left as it is");
}

static void a_command_that_shows_nothing_is_an_error(void **state) {
  (void)state;
  put_project("def f(x): return x\n", "f(x); raise SystemExit(3)\n");
  const char *const cases[][2] = {{CHECKS, "failed with status 3"},
                                  {" --", "a command must follow"},
                                  {" none -- true", "cannot find none"},
                                  {" -- ./none", "cannot run `./none`"},
                                  {" -- true", "started no Python"},
                                  {" -- " TORCH_PYTHON " -c pass", "did not import PyTorch"},
                                  {" -- " TORCH_PYTHON " -c 'import kit'", "passed no tensor"}};
  for (size_t i = 0; i < TM_COUNT(cases); i++) {
    Result result = shell("mkdir -p tmp; TMPDIR=tmp " LAYOUTS "%s", cases[i][0]);
    assert_status(result, 2);
    assert_contains(result.err, cases[i][1]);
  }
  assert_null(strstr(shell("ls tmp").out, "tensormod"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(each_layout_finds_its_bug),
      SCRATCH_TEST(no_kind_of_argument_or_result_hides_a_bug),
      SCRATCH_TEST(a_mended_tensor_is_the_same_while_another_differs),
      SCRATCH_TEST(what_the_time_did_not_cover_is_not_the_same),
      SCRATCH_TEST(the_tests_cannot_tell_that_they_are_recorded),
      SCRATCH_TEST(a_script_shows_it_until_it_is_fixed),
      SCRATCH_TEST(what_is_no_bug_is_not_reported),
      SCRATCH_TEST(subprocesses_threads_and_operators),
      SCRATCH_TEST(a_custom_operator_under_the_compiler),
      SCRATCH_TEST(fixes_are_tried_on_the_calls),
      SCRATCH_TEST(a_command_that_shows_nothing_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

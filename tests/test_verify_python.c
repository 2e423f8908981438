// `verify` on Python files, with generated inputs.
#include "tests/support/python.h"

#define VERIFY "tensormod verify --inputs 30 --python " TORCH_PYTHON

static void layouts_of_inputs_and_gradients(void **state) {
  (void)state;
  put("ops.py", KERNELS "def reads(x): return flat(x)\n"
                        "def packs(x): return flat(x.contiguous())\n"
                        "def refuses(x):\n"
                        "    assert x.is_contiguous()\n"
                        "    return flat(x)\n"
                        "def views(x: torch.Tensor): return x.t().view(-1)\n"
                        "def draws(x): return torch.rand_like(x)\n"
                        "# verify: x = float[N, 2..4] contiguous; times = 1..2; how = \"twice\"\n"
                        "def hinted(x, times, how):\n"
                        "    assert how == 'twice' and type(times) is int\n"
                        "    return flat(x) * times\n"
                        "def odd(x, then: ctypes.CDLL): return x\n"
                        "# verify: x = float[3, 4] contiguous\n"
                        "class Pinned(torch.autograd.Function):\n"
                        "    def forward(ctx, x): return x * 1\n"
                        "    def backward(ctx, dy): return flat(dy)\n"
                        "class Backward(torch.autograd.Function):\n"
                        "    @staticmethod\n"
                        "    def forward(ctx, x): return x * 1\n"
                        "    @staticmethod\n"
                        "    def backward(ctx, dy): return flat(dy)\n");
  Result result = shell(VERIFY " --layouts ops.py");
  assert_status(result, 1);
  assert_contains(result.out, "ops.py:7: reads: differs: the result has other values");
  assert_contains(result.out, "packs: same on ");
  assert_contains(result.out, "refuses: same on ");
  assert_contains(result.out, "views: differs: it throws (if contiguous)");
  assert_contains(result.out, "draws: inconclusive: ");
  assert_contains(result.out, "hinted: inconclusive: none of the inputs that it accepted could");
  assert_contains(result.out, "odd: inconclusive: no input can be made for `then`");
  assert_contains(result.out, "Backward: differs: when the gradient of the result ");
  assert_contains(result.out, "Pinned: differs: when the gradient of the result ");
  assert_null(strstr(result.out, " flat: "));
}

static void a_function_without_inputs_is_tried_on_its_own_tensors(void **state) {
  (void)state;
  put("ops.py", KERNELS "kernels = [put_flat]\n"
                        "def mixes():\n"
                        "    x = torch.ones(2, 3).t()\n"
                        "    return kernels[0](torch.empty_like(x), x.contiguous())\n"
                        "def matches():\n"
                        "    x = torch.ones(2, 3).t()\n"
                        "    return kernels[0](torch.empty_like(x), x)\n"
                        "def fills():\n"
                        "    x = torch.zeros(2, 3)\n"
                        "    x[:, 0].add_(1)\n"
                        "    return kernels[0](torch.empty_like(x), x)\n"
                        "def removes(path: str): kernels[0](path)\n");
  Result result = shell(VERIFY " --layouts ops.py");
  assert_contains(result.out, "mixes: differs: the result has other values");
  assert_contains(result.out, "matches: same on ");
  assert_contains(result.out, "fills: inconclusive: it takes no tensor, and writes to a strided");
  assert_null(strstr(result.out, "removes"));
}

// Each @ is nothing in old.py, and `change` in new.py.
static Result compare(const char *text, const char *change) {
  const char *versions[2] = {"", ""};
  for (TmStr rest = tm_str(text), part; tm_str_split(&rest, '@', &part);) {
    versions[0] = TEXT("%s%.*s", versions[0], TM_FMT(part));
    versions[1] = TEXT("%s%.*s%s", versions[1], TM_FMT(part), rest.len ? change : "");
  }
  put("old.py", versions[0]);
  put("new.py", versions[1]);
  return shell(VERIFY " --format concise --before old.py --after new.py");
}

static void a_change_that_did_not_run_is_never_the_same(void **state) {
  (void)state;
  Result result = compare("\xEF\xBB\xBFimport torch\r\n"
                          "def plain(x): é = 'é'; return x + 1@\r\n"
                          "def arm(x): return x + 1@ if x.dim() > 9 else x\r\n"
                          "def operand(x): return x.dim() > 9 and x.dim() + 1@\r\n"
                          "def item(x): return [i@ for i in x.shape if i < 0]\r\n"
                          "def unused(x): f = lambda: 1@; return x\r\n"
                          "def one_way(x):\r\n"
                          "\tif x.dim() > 9@: return -x\r\n"
                          "\treturn x\r\n"
                          "def both_ways(x):\r\n"
                          "\tif x.dim() > 1@: return -x\r\n"
                          "\treturn x\r\n"
                          "def late(x):\r\n"
                          "\tif x.dim() == 2: y = x.dim()@; raise ValueError\r\n"
                          "\treturn x\r\n",
                          " * 1 * len('a')");
  assert_status(result, 2);
  assert_contains(result.out, "plain: same on ");
  assert_contains(result.out, "both_ways: same on ");
  assert_contains(result.out, "one_way: inconclusive: no input made the changed condition");
  assert_int_equal(count_of(result.out, "no accepted input reached the change at"), 5);

  result = compare("import torch\nLIMIT = 3@\ndef f(x): return x\n", "0");
  assert_status(result, 2);
  assert_contains(result.out, "f: inconclusive: the change at new.py:2 was not observed");
}

static void all_that_a_call_leaves_is_compared(void **state) {
  (void)state;
  Result result = compare("import torch\n"
                          "seen = [0]\n"
                          "def strides(x): return x.clone() if 0@ else x.clone().contiguous()\n"
                          "def argument(x): x.add_(0@)\n"
                          "def printed(x): print(0@)\n"
                          "def error(x):\n"
                          "    if x.dim() == 1: raise (KeyError, ValueError)[0@]\n"
                          "def lazy(x): return (i + 0@ for i in x.shape)\n"
                          "def remembers(x): seen[0] = x.dim() + 0@\n"
                          "class Back(torch.autograd.Function):\n"
                          "    def forward(ctx, x): return x * 1\n"
                          "    def backward(ctx, dy): return dy + 0@\n",
                          " + 1");
  assert_status(result, 1);
  assert_contains(result.out, "strides: differs: the result has other strides");
  assert_contains(result.out, "argument: differs: after the call, x has other values");
  assert_contains(result.out, "printed: differs: what it prints");
  assert_contains(result.out, "error: differs: it throws an error");
  assert_contains(result.out, "lazy: inconclusive: the result is a generator");
  assert_contains(result.out, "remembers: differs: the global seen[0] has other values");
  assert_contains(result.out, "Back: differs: the gradient of x has other values");
}

static void fix_keeps_only_what_verifies(void **state) {
  (void)state;
  const char *unreached = "import torch\n"
                          "def g(x):\n"
                          "    return torch.ones_like(x) if x.dim() > 9 else x\n";
  put("kit/__init__.py", "one = 1\n");
  put("kit/a.py",
      "import torch\nfrom . import one\ndef f(x):\n    return torch.ones_like(x) * one\n");
  put("kit/b.py", unreached);
  Result result = shell("tensormod fix --verify --select like-missing-format --assume-strided "
                        "--unsafe-fixes --python " TORCH_PYTHON " kit");
  assert_contains(get("kit/a.py"), "memory_format");
  assert_string_equal(get("kit/b.py"), unreached);
  assert_contains(result.err, "kit/b.py was left as it is: g could not be verified");
}

static void what_is_missing_is_named(void **state) {
  (void)state;
  put("a.py", "import no_such_module\n");
  put("hidden/torch.py", "raise ModuleNotFoundError(\"No module named 'torch'\")\n");
  assert_contains(shell(VERIFY " --layouts a.py").out, "could not be imported: ModuleNotFound");
  Result result = shell("PYTHONPATH=hidden " VERIFY " --layouts a.py");
  assert_status(result, 2);
  assert_contains(result.out, "has no PyTorch");
  assert_contains(shell(VERIFY " --python ./none --layouts a.py").out, "No such file");
  assert_contains(shell(VERIFY " --layouts .").err, "Name a Python file");
}

static void triton_runs_in_its_interpreter(void **state) {
  (void)state;
  need_python("import triton");
  put("k.py", "import torch, triton, triton.language as tl\n"
              "@triton.autotune([triton.Config({'B': b}) for b in (1, 2)], key=[])\n"
              "@triton.jit\n"
              "def scale(x, y, by, B: tl.constexpr):\n"
              "    i = tl.program_id(0)\n"
              "    tl.store(y + i, tl.load(x + i) * by.to(tl.float32))\n"
              "# verify: x = float[1..3, 1..3]\n"
              "def twice(x):\n"
              "    y = x.new_empty(x.shape)\n"
              "    scale[(x.numel(),)](x, y, 2.0)\n"
              "    return y\n");
  assert_contains(shell(VERIFY " --layouts k.py").out, "twice: differs: the result has other");
  shell("sed 's/id(0)/id(0) + 0/' k.py >same.py; sed 's/ \\* by/ + by/' k.py >other.py");
  assert_status(shell(VERIFY " --hint 'x = float[2, 3] contiguous' --before k.py --after same.py"),
                0);
  assert_status(shell(VERIFY " --before k.py --after other.py"), 1);
}

static void guessed_strings_name_no_file_of_the_users(void **state) {
  (void)state;
  put("notes", "mine");
  put("ops.py", "import torch\n"
                "def saves(x: torch.Tensor, path: str):\n"
                "    open(path if path == 'notes' else 'other', 'w').close()\n"
                "    return x + 1\n");
  assert_contains(shell(VERIFY " --layouts ops.py").out, "saves: same");
  assert_string_equal(shell("cat notes; ls").out, "minenotes\nops.py\n");
  assert_contains(shell("mkdir t; TMPDIR=t " VERIFY " --layouts ops.py").out, "saves: same");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(layouts_of_inputs_and_gradients),
      SCRATCH_TEST(guessed_strings_name_no_file_of_the_users),
      SCRATCH_TEST(a_function_without_inputs_is_tried_on_its_own_tensors),
      SCRATCH_TEST(a_change_that_did_not_run_is_never_the_same),
      SCRATCH_TEST(all_that_a_call_leaves_is_compared),
      SCRATCH_TEST(fix_keeps_only_what_verifies),
      SCRATCH_TEST(what_is_missing_is_named),
      SCRATCH_TEST(triton_runs_in_its_interpreter),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

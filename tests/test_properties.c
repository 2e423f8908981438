// Generated programs, from fixed seeds.
#include "tests/support/scratch.h"

typedef struct {
  unsigned short seed[3];
} Dice;

static const char *pick(Dice *dice, const char *const *choices, size_t count) {
  return choices[nrand48(dice->seed) % count];
}
#define PICK(dice, ...)                                                                            \
  pick(dice, (const char *const[]){__VA_ARGS__}, TM_COUNT(((const char *const[]){__VA_ARGS__})))

static const char *cpp_gap(Dice *dice) {
  return PICK(dice, "", "", " ", "\t", " /* ), */ ", "\r\n", " // )\n  ", " \\\n");
}
static const char *python_gap(Dice *dice) {
  return PICK(dice, "", "", " ", "\t", "\n", "  # ),\n  ");
}

// `@` marks where each format belongs.
static const char *call(Dice *dice, bool is_python, int depth) {
  const char *(*gap)(Dice *) = is_python ? python_gap : cpp_gap;
  const char *source = depth && nrand48(dice->seed) % 2
                           ? call(dice, is_python, depth - 1)
                           : PICK(dice, "x", "(x)", "x.t()", "f(x, \")\")", "xs[0]", "x + 1");
  const char *name = PICK(dice, "zeros_like", "empty_like", "full_like"), *before = gap(dice);
  const char *value = name[0] == 'f' ? PICK(dice, ", 1", ", -2.5", ", g(1, 2)") : "";
  return TEXT("%s%s(%s%s%s@%s)", is_python ? "torch." : PICK(dice, "at::", "torch::"), name, before,
              source, value, gap(dice));
}

static const char *program(Dice *dice, bool is_python) {
  const char *text = is_python ? "import torch\ndef h(x, xs):\n" : "void h(at::Tensor x) {\n";
  for (int i = 0; i < 12; i++) {
    const char *shape =
        is_python ? PICK(dice, "  y = %s\n", "  if x: g(%s, 1)\n", "  z = [%s for _ in xs]\n",
                         "  w = lambda: %s\n", "  assert %s, 'why'\n")
                  : PICK(dice, "y = %s;\n", "if (x) g(%s, 1);\n", "{ at::Tensor z(%s); }\n",
                         "RUN([&] { return %s; });\n", "#if A\ng(%s);\n#endif\n");
    const char *hole = strstr(shape, "%s");
    text = TEXT("%s%.*s%s%s", text, (int)(hole - shape), shape, call(dice, is_python, 2), hole + 2);
  }
  return TEXT("%s%s", text, is_python ? "" : "}\n");
}

static const char *with_marks_as(const char *text, const char *filling) {
  const char *mark = strchr(text, '@');
  return mark
             ? TEXT("%.*s%s%s", (int)(mark - text), text, filling, with_marks_as(mark + 1, filling))
             : text;
}

static void a_fix_touches_only_its_site(void **state) {
  (void)state;
  enum { PROGRAMS = 100 };
  Dice dice = {{1, 2, 3}};
  const char *programs[PROGRAMS];
  for (int i = 0; i < PROGRAMS; i++) {
    programs[i] = program(&dice, i % 2);
    put(TEXT(i % 2 ? "%d.py" : "%d.cpp", i), with_marks_as(programs[i], ""));
  }
  static const char fix[] =
      "tensormod fix --clang never --assume-strided --select like-missing-format";
  assert_status(shell("%s", fix), 0);
  for (int i = 0; i < PROGRAMS; i++)
    assert_string_equal(get(TEXT(i % 2 ? "%d.py" : "%d.cpp", i)),
                        with_marks_as(programs[i], i % 2 ? ", memory_format=torch.preserve_format"
                                                         : ", at::MemoryFormat::Preserve"));
  assert_string_equal(shell("%s --diff", fix).out, "");
}

static const char *tensor_function(Dice *dice, int number) {
  const char *text =
      TEXT("at::Tensor f%d(at::Tensor x) {\n  at::Tensor y = x.view(x.sizes());\n", number);
  for (int i = 0; i < 5; i++)
    text = TEXT("%s  y = %s;\n", text,
                PICK(dice, "at::zeros_like(y) + y", "at::ones_like(y, at::kDouble) * y",
                     "at::full_like(y, 3).add_(y)", "at::empty_like(y).copy_(y)",
                     "at::rand_like(y, at::kFloat)", "at::randint_like(y, 2, 9)", "y.clone()",
                     "y.transpose(0, -1)", "y.unsqueeze(0)", "y.contiguous()"));
  return TEXT("%s  return at::zeros_like(y).copy_(y);\n}\n", text);
}

static void default_fixes_verify_as_the_same(void **state) {
  (void)state;
  enum { FUNCTIONS = 8 };
  Dice dice = {{4, 5, 6}};
  const char *text = "#include <ATen/ATen.h>\n";
  for (int i = 0; i < FUNCTIONS; i++) text = TEXT("%s%s", text, tensor_function(&dice, i));
  put("generated.cpp", text);
  static const char *const releases[] = {"", "--torch 1.4"};
  for (size_t i = 0; i < TM_COUNT(releases); i++) {
    Result result =
        shell("tensormod verify --clang never --format concise %s generated.cpp", releases[i]);
    assert_status(result, 0);
    assert_int_equal(count_of(result.out, "same on"), FUNCTIONS);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_fix_touches_only_its_site),
      SCRATCH_TEST(default_fixes_verify_as_the_same),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

// Rewrites that are known to be wrong must be caught, and their right twins must pass.
#include "base/json.h"
#include "tests/support/scratch.h"

typedef struct {
  const char *name, *before, *after;
  const char *reason; // part of why they differ, or NULL if they are the same
  const char *hint;
} Rewrite;

#define P "at::MemoryFormat::Preserve"
#define C "at::MemoryFormat::Contiguous"
#define CL "at::MemoryFormat::ChannelsLast"
#define THROWS "returns (before) or throws (after)"
#define STOPS_THROWING "throws (before) or returns (after)"
#define STRIDES "has other strides"
#define VALUES "has other values"
#define CHANNELS_LAST "x = float[2..3, 2..3, 2..3, 2..3] channels-last"
#define PERMUTED "x = float[2..4, 2..4] permuted"
#define GAPS "x = float[2..4] sliced"

// A call of x without a format and with one.
#define ADDING(format, call) "return " call ");", "return " call ", " format ");"
#define ADDING_ONLY(format, call) "return " call ");", "return " call format ");"
#define LIKE "at::empty_like(x"
#define COPYING_TO "x.to(at::kDouble, false, true"
#define IDLE_TO "x.to(x.scalar_type(), false, false"
#define RESIZE "x.resize_(x.sizes().vec()"
#define RESIZE_AS "x.resize_as_(x"
#define RESTRIDE(format) "y.unsafeGetTensorImpl()->empty_tensor_restride(" format "); return y;"
#define FRESH_Y "auto y = at::empty({0}); "
#define NCHW FRESH_Y "auto N = x.size(0), K = x.size(1), H = x.size(2), W = x.size(3); "

static const Rewrite function_rewrites[] = {
    {"like_preserve", ADDING(P, "at::zeros_like(x"), NULL, ""},
    {"rand_like_preserve", ADDING(P, "at::rand_like(x"), NULL, ""},
    {"empty_like_preserve", ADDING(P, LIKE), NULL, ""},
    {"clone_preserve", ADDING_ONLY(P, "x.clone("), NULL, ""},
    {"to_preserve", ADDING(P, COPYING_TO), NULL, ""},
    {"like_contiguous_of_contiguous", ADDING(C, LIKE), NULL, "x = [2..4, 2..4] contiguous"},
    {"restride_merged", FRESH_Y "y.resize_(x.sizes()); " RESTRIDE(CL),
     FRESH_Y "return y.resize_(x.sizes(), " CL ");", NULL, ""},
    {"nan_equals_nan", "return x * NAN;", "return NAN * x;", NULL, ""},

    {"like_contiguous", ADDING(C, "at::zeros_like(x"), STRIDES, ""},
    {"like_channels_last", ADDING(C, LIKE), STRIDES, CHANNELS_LAST},
    {"like_channels_last_3d", ADDING(C, LIKE), STRIDES, "x = rank 5 channels-last"},
    {"like_permuted", ADDING(C, LIKE), STRIDES, PERMUTED},
    {"like_size_one", ADDING(C, LIKE), STRIDES, "x = [3, 1, 4] contiguous|odd-strides"},
    {"like_sparse_preserve", ADDING(P, LIKE), THROWS, "x = rank 2 sparse"},
    {"like_sparse_contiguous", ADDING(C, LIKE), THROWS, "x = rank 2 sparse"},
    {"like_csr", ADDING(P, LIKE), THROWS, "x = rank 2 csr"},
    {"like_quantized", ADDING(C, LIKE), STRIDES, CHANNELS_LAST " quantized"},
    {"like_wrong_rank", "return x.dim() == 4 ? at::empty_like(x, " CL ") : at::empty_like(x);",
     "return at::empty_like(x, " CL ");", THROWS, ""},
    {"clone_channels_last", ADDING_ONLY(C, "x.clone("), STRIDES, CHANNELS_LAST},
    {"clone_permuted", ADDING_ONLY(C, "x.clone("), STRIDES, PERMUTED},
    {"clone_sparse", ADDING_ONLY(P, "x.clone("), THROWS, "x = rank 2 sparse"},
    {"clone_csr", ADDING_ONLY(C, "x.clone("), THROWS, "x = rank 2 csr"},
    {"clone_mkldnn", ADDING_ONLY(P, "x.clone("), THROWS, "x = float rank 2 mkldnn"},
    {"clone_quantized", ADDING_ONLY(P, "x.clone("), STRIDES, CHANNELS_LAST " quantized"},
    {"to_channels_last", ADDING(C, COPYING_TO), STRIDES, CHANNELS_LAST},
    {"to_permuted", ADDING(C, COPYING_TO), STRIDES, PERMUTED},
    {"to_sparse", ADDING(C, COPYING_TO), THROWS, "x = rank 2 sparse"},
    {"to_csr", ADDING(C, COPYING_TO), THROWS, "x = rank 2 csr"},
    {"to_nothing_to_convert", ADDING(C, IDLE_TO), STRIDES, CHANNELS_LAST},
    {"to_for_contiguous", "return x.contiguous();", "return " IDLE_TO ", " C ");", STRIDES,
     PERMUTED},
    {"contiguous_channels_last", ADDING_ONLY(P, "x.contiguous("), THROWS, CHANNELS_LAST},
    {"contiguous_permuted", ADDING_ONLY(P, "x.contiguous("), THROWS, PERMUTED},
    {"contiguous_gaps", ADDING_ONLY(P, "x.contiguous("), THROWS, GAPS},
    {"resize_preserve", ADDING(P, RESIZE), THROWS, "x = contiguous"},
    {"resize_channels_last", ADDING(C, RESIZE), VALUES, CHANNELS_LAST},
    {"resize_permuted", ADDING(C, RESIZE), VALUES, PERMUTED},
    {"resize_gaps", ADDING(C, RESIZE), VALUES, "x = float[4] sliced in 1..9"},
    {"resize_named", ADDING(C, RESIZE), THROWS, "x = contiguous named"},
    {"resize_quantized", ADDING(C, RESIZE), THROWS, "x = contiguous quantized"},
    {"resize_expanded", ADDING(C, RESIZE), "overruns memory", "x = [8..9, 8..9] expanded"},
    {"resize_as_channels_last", ADDING(C, RESIZE_AS), VALUES, CHANNELS_LAST},
    {"resize_as_permuted", ADDING(P, RESIZE_AS), VALUES, PERMUTED},
    {"resize_as_gaps", ADDING(P, RESIZE_AS), VALUES, "x = float[4] sliced in 1..9"},
    {"resize_as_sparse", ADDING(P, RESIZE_AS), THROWS, "x = rank 2 sparse"},
    {"format_twice", ADDING(P, LIKE ", x.options().memory_format(" P ")"), THROWS, ""},
    {"format_after_format", ADDING(P, LIKE ", " P), THROWS, ""},
    {"empty_preserve", ADDING(P, "at::empty(x.sizes(), x.options()"), THROWS, ""},
    {"randint_braces", "return at::randint_like(x, 5);",
     "return at::randint_like(x, 5, {}, " P ");", THROWS, ""},
    {"namespace_changed", "return torch::zeros_like(x, at::requires_grad());",
     "return at::zeros_like(x, at::requires_grad());", THROWS, "x = float"},
    {"random_order", "return at::rand_like(x).contiguous();", "return at::rand_like(x, " C ");",
     VALUES, PERMUTED},
    {"random_integers", "return at::randint_like(x, 99).contiguous();",
     "return at::randint_like(x, 99, " C ");", VALUES, PERMUTED},
    {"later_draws", "at::randn_like(x); return at::rand({3});",
     "at::randn_like(x, " C "); return at::rand({3});", VALUES, ""},
    {"strides_misread",
     NCHW "return y.resize_({N, K, H, W}).as_strided_({N, K, H, W}, {K*H*W, 1, K, H*K});",
     NCHW "return y.resize_({N, K, H, W}, " CL ");", STRIDES, ""},
    {"format_read_too_early",
     "auto y = x; y.resize_({2, 3, 4, 5}); " RESTRIDE("y.suggest_memory_format()"),
     "return x.resize_({2, 3, 4, 5}, x.suggest_memory_format());", "has other", "x = rank 4"},
    {"restride_quantized", "auto y = x; y.resize_(x.sizes().vec()); " RESTRIDE(C),
     "return " RESIZE ", " C ");", THROWS, "x = contiguous quantized"},
    {"restride_preserve", FRESH_Y "y.resize_as_(x); " RESTRIDE(P),
     FRESH_Y "return y.resize_as_(x, " P ");", STOPS_THROWING, ""},
    {"format_dropped", "auto y = x; y.resize_as_(x); " RESTRIDE(C), "return " RESIZE_AS ");",
     VALUES, PERMUTED},
    {"new_clone", "return x.clone(" C ");", "return x.clone();", STRIDES, ""},

    {"zeros_to_empty", "return at::zeros_like(x);", "return at::empty_like(x);", "became unwritten",
     ""},
    {"dtype_dropped", "return at::zeros_like(x);", "return at::zeros_like(x, at::kFloat);",
     "another dtype", ""},
    {"shape_dropped", "return x.sum(0, true);", "return x.sum(0);", "another shape", ""},
    {"copy_dropped", "return x.clone();", "return x.contiguous();", "shares memory",
     "x = [1..3] contiguous"},
    {"input_changed", "return x + 1;", "return x.add_(1);", "after the call, x has other",
     "x = float contiguous"},
    {"last_bit", "return x / 3;", "return x * (1.0f / 3);", VALUES, "x = float"},
    {"only_when_empty", "return x + 1;", "return x.numel() ? x + 1 : x.flatten();", "another shape",
     "x = float"},
    {"only_when_large", "return x + 1;", "return x + (x.numel() > 1000 ? 2 : 1);", VALUES, ""},
    {"rare_branch", "return x.dim() == 3 && x.size(1) == 7 ? at::ones_like(x) : x;",
     "return x.dim() == 3 && x.size(1) == 7 ? at::ones_like(x, " C ") : x;", STRIDES, ""},
    {"crashes", "return x;", "if (x.dim() == 3) *(volatile int *)8 = 0; return x;",
     "or crashes (after)", ""},
    {"hangs", "return x;", "for (volatile bool on = x.dim() == 0; on;) {} return x;",
     "or hangs (after)", ""},
    {"overruns", "return x.clone();",
     "auto y = x.clone(); y.data_ptr<float>()[y.numel()] = 0; return y;", "overruns memory",
     "x = float[1..4]"},
};

#define OLD "auto *Y = Output(0); Y->ResizeLike(X); "
#define NEW(type) "auto *Y = Output(0, X.sizes(), at::dtype<" type ">()); "
#define FILL(type) "std::fill_n(Y->mutable_data<" type ">(), Y->numel(), 7); "
#define FLOAT_X "X.data<float>(); "

static const Rewrite operator_rewrites[] = {
    {"Plain", OLD FILL("float"), NEW("float") FILL("float"), NULL, ""},
    {"ReadBetween", OLD FLOAT_X FILL("float"), NEW("float") FLOAT_X FILL("float"), NULL, ""},
    {"Copy", "Output(0)->CopyFrom(X);", "OutputTensorCopyFrom(0, at::dtype(X.dtype()), X);", NULL,
     ""},
    {"Alias", "CAFFE_ENFORCE(Output(0) != &X);",
     "Output(0); CAFFE_ENFORCE(!IsInputOutputAlias(0, 0));", NULL, ""},

    {"Retyped", OLD FLOAT_X FILL("int"), NEW("int") FLOAT_X FILL("int"), THROWS, ""},
    {"TypeTest", OLD "bool f = X.IsType<float>(); " FILL("int") "Y->Resize(f); " FILL("int"),
     NEW("int") "bool f = X.IsType<float>(); " FILL("int") "Y->Resize(f); " FILL("int"),
     "another shape", ""},
    {"Growing", "auto *Y = Output(0); Y->Resize(X.numel() + 9); " FLOAT_X FILL("float"),
     "auto *Y = Output(0, {X.numel() + 9}, at::dtype<float>()); " FLOAT_X FILL("float"),
     STOPS_THROWING, ""},
    {"EarlyReturn", OLD "if (X.dim() == 1) return true; " FILL("float"),
     NEW("float") "if (X.dim() == 1) return true; " FILL("float"), "output0 ", ""},
    {"EmptyReturn", OLD "if (!X.numel()) return true; " FILL("float"),
     NEW("float") "if (!X.numel()) return true; " FILL("float"), "output0 ", ""},
    {"TwoTypes", OLD "Y->mutable_data<int8_t>();", NEW("double") "Y->mutable_data<int8_t>();",
     VALUES, ""},
    {"FirstRun",
     "auto *Y = Output(0); int n = Y->numel(); Y->ResizeLike(X); "
     "std::fill_n(Y->mutable_data<int>(), X.numel(), n);",
     NEW("int") "int n = Y->numel(); std::fill_n(Y->mutable_data<int>(), X.numel(), n);", VALUES,
     ""},
    {"Conditional",
     "auto *Y = Output(0); if (X.dim() == 2) return true; Y->ResizeLike(X); " FILL("float"),
     "if (X.dim() == 2) return true; " NEW("float") FILL("float"), "another kind", ""},
    {"Strided", OLD FILL("float"), NEW("float") FILL("float"), STOPS_THROWING,
     "input0 = float[2, 3] permuted"},
    {"Hoisted",
     "auto *Y = Output(0); auto kept = X.sizes().vec(); Y->Resize(1); Y->Resize(kept); " FILL(
         "float"),
     "auto *Y = Output(0); auto kept = X.sizes(); Y->Resize(1); Y->Resize(kept); " FILL("float"),
     "another shape", ""},
    {"ScalarForEmpty", "auto *Y = Output(0); Y->Resize(0); " FILL("float"),
     "auto *Y = Output(0, {}, at::dtype<float>()); " FILL("float"), "another shape", ""},
    {"CopyAsFloat", "Output(0)->CopyFrom(X);", "OutputTensorCopyFrom(0, at::dtype<float>(), X);",
     THROWS, ""},
    {"NoDevice", OLD FILL("float"),
     "auto *Y = OutputTensor(0, X.sizes(), at::dtype<float>()); " FILL("float"), THROWS, ""},
    {"Reinitialized", OLD "Y->mutable_data<int8_t>();",
     "auto *Y = Output(0); ReinitializeTensor(Y, X.sizes().vec(), "
     "at::dtype<int8_t>().device(CPU));",
     VALUES, ""},
};

static void expect_verdicts(const char *head, const char *form, const Rewrite *rewrites,
                            size_t count) {
  char *texts[2] = {NULL, NULL};
  for (int after = 0; after < 2; after++) {
    tm_appendf(&texts[after], "%s", head);
    for (const Rewrite *rewrite = rewrites; rewrite < rewrites + count; rewrite++)
      tm_appendf(&texts[after], form, rewrite->name, rewrite->hint,
                 after ? rewrite->after : rewrite->before);
    put(after ? "after.cpp" : "before.cpp", texts[after]);
    arrfree(texts[after]);
  }
  Result result = shell("tensormod verify --format json --before before.cpp --after after.cpp");
  assert_status(result, 1);
  json_t *verdicts = json_loads(result.out, 0, NULL);
  assert_int_equal(json_array_size(verdicts), count);
  int wrong = 0;
  for (size_t i = 0; i < count; i++) {
    const json_t *verdict = json_array_get(verdicts, i);
    assert_string_equal(tm_json_get(verdict, "function"), rewrites[i].name);
    if (strcmp(tm_json_get(verdict, "verdict"), rewrites[i].reason ? "differs" : "same") == 0 &&
        (!rewrites[i].reason || strstr(tm_json_get(verdict, "reason"), rewrites[i].reason)))
      continue;
    print_error("%s\n", tm_json_get(verdict, "message"));
    wrong++;
  }
  json_decref(verdicts);
  assert_int_equal(wrong, 0);
}

static void functions(void **state) {
  (void)state;
  expect_verdicts("#include <torch/torch.h>\n",
                  "// verify: %1$s: %2$s\nat::Tensor %1$s(const at::Tensor &x) {\n  %3$s\n}\n",
                  function_rewrites, TM_COUNT(function_rewrites));
}

static void operators(void **state) {
  (void)state;
  expect_verdicts("#include <caffe2/core/operator.h>\nusing namespace caffe2;\n",
                  "// verify: %1$s: %2$s\n"
                  "struct %1$sOp : Operator<CPUContext> {\n"
                  "  using Operator<CPUContext>::Operator;\n"
                  "  bool RunOnDevice() override { auto &X = Input(0); %3$s return true; }\n"
                  "};\n"
                  "REGISTER_CPU_OPERATOR(%1$s, %1$sOp);\n"
                  "OPERATOR_SCHEMA(%1$s).NumInputs(1).NumOutputs(1).AllowInplace({{0, 0}});\n",
                  operator_rewrites, TM_COUNT(operator_rewrites));
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(functions), SCRATCH_TEST(operators)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

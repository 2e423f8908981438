// Shards, merged reports, patch series and clang-format.
#include "tests/support/findings.h"

static void put_files(int count) {
  for (int i = 0; i < count; i++) put(TEXT("src/op%d.cc", i), CPP_FUNCTION("f") CPP_FUNCTION("g"));
}

static void shards_add_up_in_every_format(void **state) {
  (void)state;
  put_files(12);
  assert_status(shell("ln -s op0.cc src/link1.cc && ln -s op0.cc src/link2.cc"), 0);
  for (TmStr rest = tm_str("json sarif gitlab"), format; tm_str_split(&rest, ' ', &format);) {
    const char *check = TEXT("tensormod check --clang never --format %.*s", TM_FMT(format));
    Result merged = shell(
        "for i in 1 2 3; do %s --shard $i/3 >../$i; done; tensormod merge ../3 ../1 ../2", check);
    assert_status(merged, 0);
    assert_string_equal(merged.out, shell("%s", check).out);
    assert_status(shell("grep -q op ../1 && grep -q op ../2 && grep -q op ../3"), 0);
  }
  const char *first = places("--shard 1/3");
  assert_status(shell("cp -r . ../elsewhere && cd ../elsewhere && echo >src/new.cc"), 0);
  assert_string_equal(shell("cd ../elsewhere; tensormod check --clang never --shard 1/3 --format "
                            "concise | cut -d: -f1,2 | xargs printf ' %%s'")
                              .out +
                          1,
                      first);
  assert_contains(shell("tensormod check --shard 0/3").err, "I from 1");
  assert_contains(
      shell("tensormod check --clang never --format json >../j; tensormod merge ../j ../1").err,
      "is a gitlab report");
  assert_contains(shell(": >../1; tensormod merge ../1").err, "is empty");
}

static void a_shard_sees_the_other_shards_definitions(void **state) {
  (void)state;
  for (int i = 0; i < 4; i++) {
    put(TEXT("lib/kernel%d.cc", i),
        TEXT("void fill%d(at::Tensor a, at::Tensor b) {\n  g(a.data_ptr<float>(), "
             "b.data_ptr<float>(), a.numel());\n}\n",
             i));
    put(TEXT("src/op%d.cc", i), TEXT("void fill%d(at::Tensor a, at::Tensor b);\n"
                                     "void f(at::Tensor x) {\n  auto y = at::empty_like(x);\n  "
                                     "fill%d(x.contiguous(), y);\n}\n",
                                     i, i));
  }
  Result result = shell(
      "for i in 1 2 3 4 5; do tensormod check --clang never --format concise --shard $i/5; done");
  assert_int_equal(count_of(result.out, ": layout-mismatch: "), 4);
}

static void a_series_gives_the_tree_that_fix_gives(void **state) {
  (void)state;
  put_files(3);
  put("src/dos \xC3\xA9.cc",
      "// a=3D \xE9\r\nvoid f(at::Tensor x) {\r\n  at::zeros_like(x).data_ptr(); \r\n}");
  put("src/converted.cc", "void f(at::Tensor x) {\r\n  at::zeros_like(x).data_ptr();\r\n}\r\n");
  put(".gitattributes", "converted.cc text eol=crlf\n");
  assert_status(shell("chmod +x src/op1.cc && " GIT_INIT " && " GIT_COMMIT
                      " && cp -r . ../fixed && tensormod fix --clang never ../fixed"),
                0);
  static const char write[] =
      "cd src && tensormod fix --clang never --patches ../../series --files-per-patch 2";
  assert_status(shell(write), 0);
  assert_status(shell("git diff --quiet"), 0);
  assert_string_equal(shell("ls ../series").out,
                      "0001-tensormod.patch\n0002-tensormod.patch\n0003-tensormod.patch\n");
  assert_contains(shell(write).err, "already holds");
  // In reverse, since each stands alone.
  assert_status(
      shell("git am -q $(ls -r ../series/*) && diff -r -x .git . ../fixed && test -x src/op1.cc"),
      0);
  assert_contains(shell("git log -1 --format='%%an %%B'").out,
                  "Tester Apply tensormod's fixes in src (1/3)\n\n- like-missing-format (2)");
  assert_status(shell("tensormod fix --files-per-patch 2"), 2);
}

static void clang_format_touches_only_changed_lines(void **state) {
  (void)state;
  static const char before[] = "#include <b>\n#include <a>\nint  ugly ;\nvoid f(at::Tensor x) {\n"
                               "  auto y = at::zeros_like(x);\n  y.data_ptr(  );\n}\n"
                               "void g(at::Tensor x) { h(at::ones_like(x)); }\n";
  put("a.cc", before);
  put(".clang-format", "BasedOnStyle: LLVM\nColumnLimit: 40\n");
  Result result =
      shell("TENSORMOD_CLANG_FORMAT=no-such-formatter tensormod fix --clang never --clang-format");
  assert_status(result, 2);
  assert_contains(result.err, "no-such-formatter was not found");
  assert_string_equal(get("a.cc"), before);

  result =
      shell("cp -r . ../patched && tensormod fix --clang never --clang-format --diff >../patch;"
            "tensormod fix --clang never --clang-format --format concise");
  assert_contains(result.out, "a.cc:9:");
  assert_contains(
      get("a.cc"),
      "#include <b>\n#include <a>\nint  ugly ;\nvoid f(at::Tensor x) {\n"
      "  auto y = at::zeros_like(\n      x, at::MemoryFormat::Preserve);\n  y.data_ptr(  );\n");
  assert_status(shell("cd ../patched && git apply ../patch && diff -r . ../work"), 0);
}

static void verify_keeps_only_the_edits_that_it_could_confirm(void **state) {
  (void)state;
  static const char start[] = "#include <torch/types.h>\nat::Tensor f(at::Tensor x) {\n";
  put("same.cc", TEXT("%s  return at::zeros_like(x.view_as(x));\n}\n", start));
  put("a.py", "import torch\n" PYTHON_CALL "\n");
  Result result = shell("tensormod fix --clang never --verify");
  assert_status(result, 2);
  assert_contains(result.err, "a.py was left as it is");
  assert_contains(get("same.cc"), "Preserve");
  assert_string_equal(get("a.py"), "import torch\n" PYTHON_CALL "\n");
  assert_contains(shell("tensormod fix --seed 1").err, "--seed goes with --verify");
}

static void verify_links_with_the_other_shards_files(void **state) {
  (void)state;
  put("helper.cc", "#include <torch/types.h>\nat::Tensor helper(at::Tensor x) { return x * 2; }\n");
  put("op1.cc",
      "#include <torch/types.h>\nat::Tensor helper(at::Tensor x);\n"
      "at::Tensor f(at::Tensor x) { return at::zeros_like(x.view_as(x)) + helper(x); }\n");
  assert_contains(shell("tensormod check --clang never --shard 1/3").err,
                  "1 finding. Checked 1 of 2");
  Result merged = shell("for i in 1 2 3; do tensormod verify . --clang never --format json --shard "
                        "$i/3 >../$i || exit; "
                        "done; tensormod merge ../[123]");
  assert_status(merged, 0);
  assert_int_equal(json_array_size(parsed(merged.out)), 1);
  assert_string_equal(field(parsed(merged.out), "0.verdict"), "same");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(shards_add_up_in_every_format),
      SCRATCH_TEST(a_shard_sees_the_other_shards_definitions),
      SCRATCH_TEST(a_series_gives_the_tree_that_fix_gives),
      SCRATCH_TEST(verify_keeps_only_the_edits_that_it_could_confirm),
      SCRATCH_TEST(verify_links_with_the_other_shards_files),
      SCRATCH_TEST(clang_format_touches_only_changed_lines),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

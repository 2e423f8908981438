// A file ends wholly old or wholly new, whatever goes wrong, and keeps every other byte.
#include "rewriters/save.h"
#include "tests/support/scratch.h"

#include <unistd.h>

static const char old_text[] = "import torch\ny = torch.zeros_like(torch.ones(2))\n";
static const char new_text[] =
    "import torch\ny = torch.zeros_like(torch.ones(2), memory_format=torch.preserve_format)\n";

static void expect_no_leftovers(void) {
  assert_string_equal(shell("find . -name '.tensormod-*'").out, "");
}

static void the_mode_survives(void **state) {
  (void)state;
  put("a.py", old_text);
  assert_status(shell("chmod 751 a.py && tensormod fix"), 0);
  assert_string_equal(get("a.py"), new_text);
  assert_string_equal(shell("stat -c %%a a.py").out, "751\n");
}

static void links_lead_to_one_rewrite(void **state) {
  (void)state;
  put("real/a.py", old_text);
  Result result = shell("ln -s real/a.py 1.py && ln real/a.py hard.py && ln -s 2.py 2.py && "
                        "tensormod fix . real real/../real/a.py");
  assert_status(result, 0);
  assert_contains(result.err, "Fixed 1 finding in 1 file");
  assert_string_equal(get("real/a.py"), new_text);
  assert_status(shell("test -L 1.py && test hard.py -ef real/a.py"), 0);
  result = shell("tensormod fix 2.py");
  assert_status(result, 2);
  assert_contains(result.err, "symbolic links");
}

static void a_read_only_file_is_refused_and_the_rest_go_on(void **state) {
  (void)state;
  put("a.py", old_text);
  put("b.py", old_text);
  Result result = shell("chmod 444 a.py && tensormod fix");
  assert_status(result, 2);
  assert_contains(result.err, "cannot write a.py: it is read-only");
  assert_string_equal(get("a.py"), old_text);
  assert_string_equal(get("b.py"), new_text);
}

// Root may write anywhere, so it drops that right first.
static void closed_folders_and_files_are_named(void **state) {
  (void)state;
  put("closed/a.py", old_text);
  put("secret.py", old_text);
  const char *as_user = geteuid() ? "" : "setpriv --bounding-set=-dac_override,-dac_read_search";
  Result result = shell("chmod 555 closed; chmod 0 secret.py; %s tensormod fix; status=$?; chmod "
                        "755 closed; exit $status",
                        as_user);
  assert_status(result, 2);
  assert_contains(result.err,
                  "cannot write closed/a.py: no file can be made in its folder: Permission denied");
  assert_contains(result.err, "cannot read secret.py: Permission denied");
  assert_string_equal(get("closed/a.py"), old_text);
}

static const char *put_long_file(const char *path) {
  const char *text = TEXT("%s# %0*d\n", old_text, 5000, 0);
  put(path, text);
  return text;
}

// A limit on file size fails a write partway, as a full disk does.
static void a_failed_write_leaves_the_old_file(void **state) {
  (void)state;
  const char *before = put_long_file("a.py");
  Result result = shell("trap '' XFSZ; ulimit -f 2; tensormod fix");
  assert_status(result, 2);
  assert_contains(result.err, "cannot write a.py: File too large");
  assert_string_equal(get("a.py"), before);
  expect_no_leftovers();
}

static void a_kill_in_mid_write_leaves_the_old_file(void **state) {
  (void)state;
  const char *before = put_long_file("a.py");
  assert_true(shell("ulimit -c 0 -f 2; tensormod fix").status > 128);
  assert_string_equal(get("a.py"), before);
  assert_status(shell("tensormod fix"), 0);
}

static void a_file_edited_meanwhile_is_left_alone(void **state) {
  (void)state;
  put("a.py", old_text);
  TmError err;
  TmRewrite rewrite = tm_rewrite_begin(tm_source_read("a.py", &err));
  TmEdit *edits = NULL;
  arrput(edits, ((TmEdit){{13, 14}, "z"}));
  tm_rewrite_accept(&rewrite, tm_rewrite_try(&rewrite, edits), edits);
  // The same size, time and inode: only the contents tell.
  assert_status(shell("touch -r a.py ../time; printf w | dd of=a.py bs=1 seek=13 conv=notrunc; "
                      "touch -r ../time a.py"),
                0);
  assert_false(tm_save(&rewrite, NULL, &err));
  assert_contains(err.message, "changed after it was read");
  assert_contains(get("a.py"), "w = ");
  expect_no_leftovers();

  edits[0].text = "(z";
  assert_null(tm_rewrite_try(&rewrite, edits));
  arrfree(edits);
  tm_rewrite_free(&rewrite);
}

static void two_runs_at_once_agree(void **state) {
  (void)state;
  for (int i = 0; i < 100; i++) put(TEXT("%d.py", i), old_text);
  shell("tensormod fix & tensormod fix; wait");
  for (int i = 0; i < 100; i++) assert_string_equal(get(TEXT("%d.py", i)), new_text);
  expect_no_leftovers();
}

static void every_other_byte_is_kept(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"latin.cpp", "// caf\xE9\nvoid f() {\n\tat::zeros_like(at::ones({1})", "); // \xFF\n\f\n}"},
      {"MAC.CPP", "// old\rvoid f() {\r  at::zeros_like(at::ones({1})", ");\r}\r"},
      {"accents.cpp", "void f() { auto \xC3\xA9 = at::ones({1}); at::zeros_like(\xC3\xA9",
       "); }\r\n\n"},
      {"feed.py",
       "import torch\n\f\ndef f():\n\t# caf\xE9\n\treturn torch.zeros_like(torch.ones(1)", ")"},
      {"joined.py", "import torch\r\ny = \\\r\n  torch.zeros_like(torch.ones(1)", ")\r\n"},
  };
  for (size_t i = 0; i < TM_COUNT(cases); i++) {
    const char *path = cases[i][0], *format = strstr(path, ".py")
                                                  ? "memory_format=torch.preserve_format"
                                                  : "at::MemoryFormat::Preserve";
    const char *before = TEXT("%s%s", cases[i][1], cases[i][2]),
               *after = TEXT("%s, %s%s", cases[i][1], format, cases[i][2]);
    put(path, before);
    assert_status(
        shell("tensormod fix --clang never --diff %s | git apply --whitespace=nowarn", path), 0);
    assert_string_equal(get(path), after);
    put(path, before);
    assert_status(shell("tensormod fix --clang never %s", path), 0);
    assert_string_equal(get(path), after);
  }
}

static void an_open_string_is_never_written_into(void **state) {
  (void)state;
  static const char text[] = "import torch\ny = torch.zeros_like(x, device=\"cpu\n)\n";
  put("a.py", text);
  assert_contains(shell("tensormod fix --unsafe-fixes").out, "unparsed");
  assert_string_equal(get("a.py"), text);
}

static void fixes_that_never_settle_write_nothing(void **state) {
  (void)state;
  put("rules.yaml", "version: 1\nrules:\n"
                    "  - {name: there, language: cpp, call: ping, rename: pong, message: m}\n"
                    "  - {name: back, language: cpp, call: pong, rename: ping, message: m}\n");
  put("a.cpp", "void f() { ping(1); }\n");
  Result result = shell("tensormod fix --clang never --unsafe-fixes --rules rules.yaml");
  assert_status(result, 1);
  assert_contains(result.out, "never settle");
  assert_string_equal(get("a.cpp"), "void f() { ping(1); }\n");
}

static void utf16_gets_a_message(void **state) {
  (void)state;
  put("a.txt", old_text);
  Result result =
      shell("iconv -t UTF-16 a.txt >marked.py; iconv -t UTF-16BE a.txt >bare.py; tensormod check");
  assert_status(result, 2);
  assert_int_equal(count_of(result.err, "UTF-16"), 2);
}

static void floods_take_little_memory(void **state) {
  (void)state;
  assert_status(shell("python3 -c \"print('namespace a {' * 100000 + 'void f() { "
                      "at::zeros_like(x); }')\" >spaces.cpp\n"
                      "python3 -c \"print('void f() {' + 'a<' * 100000 + 'at::zeros_like(x); }')\" "
                      ">angles.cpp"),
                0);
  Result result = shell("tensormod check --clang never --format concise");
  assert_contains(result.out, "spaces.cpp:1:");
  assert_contains(result.err, "angles.cpp: the code around line 1 is past a limit: it nests");
}

static void files_past_a_limit_are_refused_and_the_rest_go_on(void **state) {
  (void)state;
  put("good.py", old_text);
  assert_status(shell("truncate -s 65M huge.py\n"
                      "python3 -c \"print('void f() { at::zeros_like(x' + ' + 1' * 100000 + '); "
                      "}')\" >deep.cpp"),
                0);
  Result result = shell("tensormod fix --clang never");
  assert_status(result, 2);
  assert_contains(result.err, "huge.py: it is larger than the limit of 64 MiB");
  assert_contains(result.err,
                  "deep.cpp: the code around line 1 is past a limit: it nests more than 4000 deep");
  assert_string_equal(get("good.py"), new_text);
}

static void a_slow_file_is_named_and_the_rest_go_on(void **state) {
  (void)state;
  put("good.py", old_text);
  assert_status(
      shell("{ echo import torch; yes 'torch.zeros_like(torch.ones(2))' | head -400000; } "
            ">slow.py && cp slow.py ../kept"),
      0);
  Result result = shell("tensormod fix --clang never -j1 --time-limit 1");
  assert_status(result, 2);
  assert_contains(result.err, "slow.py: it takes more than 1 s of CPU");
  assert_string_equal(result.out, "");
  assert_status(shell("cmp slow.py ../kept"), 0);
  assert_string_equal(get("good.py"), new_text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(the_mode_survives),
      SCRATCH_TEST(links_lead_to_one_rewrite),
      SCRATCH_TEST(a_read_only_file_is_refused_and_the_rest_go_on),
      SCRATCH_TEST(closed_folders_and_files_are_named),
      SCRATCH_TEST(a_failed_write_leaves_the_old_file),
      SCRATCH_TEST(a_kill_in_mid_write_leaves_the_old_file),
      SCRATCH_TEST(a_file_edited_meanwhile_is_left_alone),
      SCRATCH_TEST(two_runs_at_once_agree),
      SCRATCH_TEST(every_other_byte_is_kept),
      SCRATCH_TEST(an_open_string_is_never_written_into),
      SCRATCH_TEST(fixes_that_never_settle_write_nothing),
      SCRATCH_TEST(utf16_gets_a_message),
      SCRATCH_TEST(floods_take_little_memory),
      SCRATCH_TEST(files_past_a_limit_are_refused_and_the_rest_go_on),
      SCRATCH_TEST(a_slow_file_is_named_and_the_rest_go_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

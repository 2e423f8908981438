#include "tests/support/findings.h"

#define DOCUMENT "\"textDocument\": {\"uri\": \"%s\""

typedef struct {
  char *input; // a buffer
  const char *uri;
} Client;

static void say(Client *client, const char *body) {
  tm_appendf(&client->input, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
}

// `text` is already escaped for JSON.
static Client open_document(const char *name, const char *text) {
  Client client = {NULL, TEXT("file://%s/%s", tm_real_path(scratch_arena(), "."), name)};
  say(&client, "{\"id\": 0, \"method\": \"initialize\", \"params\": {}}");
  say(&client, TEXT("{\"method\": \"textDocument/didOpen\", \"params\": {" DOCUMENT
                    ", \"version\": 1, \"text\": \"%s\"}}}",
                    client.uri, text));
  return client;
}

static void ask(Client *client, const char *method, const char *members) {
  say(client, TEXT("{\"id\": 1, \"method\": \"textDocument/%s\", \"params\": {" DOCUMENT "}, %s}}",
                   method, client->uri, members));
}

// The server's messages, as an array.
static json_t *converse(Client *client) {
  say(client, "{\"id\": 9, \"method\": \"shutdown\"}");
  say(client, "{\"method\": \"exit\"}");
  put("../input", client->input);
  arrfree(client->input);
  Result result = shell("tensormod lsp --stdio <../input");
  assert_status(result, 0);
  const char *list = "";
  for (char *at = (char *)result.out; *at;) {
    long size = strtol(at + strlen("Content-Length: "), &at, 10);
    list = TEXT("%s,%.*s", list, (int)size, at + 4);
    at += 4 + size;
  }
  return parsed(TEXT("[%s]", list + 1));
}

static const char second_line[] = "\"range\": {\"start\": {\"line\": 1, \"character\": 0}, "
                                  "\"end\": {\"line\": 1, \"character\": 999}}";

static void positions_count_utf16_units(void **state) {
  (void)state;
  Client client =
      open_document("caf%C3%A9%20a.py",
                    "import torch\\r\\n'\\ud83d\\ude00\\u00e9'; " PYTHON_CALL "\\r\\n" PYTHON_CALL);
  ask(&client, "codeAction", second_line);
  ask(&client, "hover", "\"position\": {\"line\": 1, \"character\": 17}");
  ask(&client, "hover", "\"position\": {\"line\": 1, \"character\": 16}");
  const char *uri = client.uri;
  json_t *said = converse(&client);
  assert_string_equal(field(said, "0.result.capabilities.positionEncoding"), "utf-16");
  assert_string_equal(field(said, "1.params.uri"), uri);
  assert_string_equal(field(said, "1.params.diagnostics.0.code"), "like-missing-format");
  assert_string_equal(
      field(said, "1.params.diagnostics.0.range"),
      "{\"start\": {\"line\": 1, \"character\": 17}, \"end\": {\"line\": 1, \"character\": 27}}");
  assert_string_equal(field(said, "2.result.0.isPreferred"), "true");
  assert_contains(field(said, "2.result.0.edit"),
                  "\"character\": 41}}, \"newText\": \", memory_format=");
  assert_string_equal(field(said, "2.result.1.kind"), "source.fixAll.tensormod");
  assert_int_equal(count_of(field(said, "2.result.1.edit"), "newText"), 2);
  assert_contains(field(said, "3.result.contents.value"), "## like-missing-format");
  assert_string_equal(field(said, "4.result"), "null");
}

static void fix_all_leaves_withheld_fixes(void **state) {
  (void)state;
  Client client = open_document("a.py", "import torch\\ny = torch.zeros_like(x)\\n");
  ask(&client, "codeAction", second_line);
  ask(&client, "codeAction", TEXT("%s, \"context\": {\"only\": [\"source.fixAll\"]}", second_line));
  json_t *said = converse(&client);
  assert_contains(field(said, "2.result.0.title"), "(unsafe)");
  assert_string_equal(field(said, "2.result.0.isPreferred"), "false");
  assert_string_equal(field(said, "2.result.1"), "(absent)");
  assert_string_equal(field(said, "3.result"), "[]");
}

static void diagnostics_follow_the_text(void **state) {
  (void)state;
  Client client = open_document("a.py", "import torch\\n");
  ask(&client, "hover", "\"position\": {}");
  say(&client,
      TEXT("{\"method\": \"textDocument/didChange\", \"params\": {" DOCUMENT ", \"version\": 2}, "
           "\"contentChanges\": [{\"text\": \"import torch\\n" PYTHON_CALL "\"}]}}",
           client.uri));
  ask(&client, "hover", "\"position\": {\"line\": 99}");
  say(&client,
      TEXT("{\"method\": \"textDocument/didClose\", \"params\": {" DOCUMENT "}}}", client.uri));
  json_t *said = converse(&client);
  assert_string_equal(field(said, "1.params.diagnostics"), "[]");
  assert_string_equal(field(said, "3.params.version"), "2");
  assert_string_equal(field(said, "3.params.diagnostics.0.source"), "tensormod");
  assert_string_equal(field(said, "5.params.diagnostics"), "[]");
}

static void mistakes_do_not_stop_the_server(void **state) {
  (void)state;
  put(".tensormod.yaml", "torhc: 2.1\n");
  Client client = open_document("a.py", "");
  ask(&client, "rename", "\"x\": 1");
  say(&client, "{oops");
  ask(&client, "codeAction", "\"range\": 3");
  json_t *said = converse(&client);
  assert_contains(field(said, "1.params.diagnostics.0.message"), "did you mean `torch`?");
  assert_string_equal(field(said, "2.error.code"), "-32601");
  assert_string_equal(field(said, "3.error.code"), "-32700");
  assert_string_equal(field(said, "4.result"), "[]");
  assert_status(shell("printf 'Content-Length: 99\\r\\n\\r\\n{' | tensormod lsp"), 1);
}

static void edits_are_never_for_stale_text(void **state) {
  (void)state;
  Client client = open_document("a.py", "import torch\\n" PYTHON_CALL);
  static const char *const characters[] = {"\\ud83d", "\\uDE00", "\xED\xA0\xBD", "\xE9"};
  for (size_t i = 0; i < TM_COUNT(characters); i++) {
    say(&client, TEXT("{\"method\": \"textDocument/didChange\", \"params\": {" DOCUMENT "}, "
                      "\"contentChanges\": [{\"text\": \"import torch\\n"
                      "r'%s%*s \\\\ud83d'; " PYTHON_CALL "\"}]}}",
                      client.uri, characters[i], (int)i, ""));
    ask(&client, "codeAction", second_line);
  }
  say(&client, "{\"method\": \"textDocument/didChange\", \"params\": {");
  ask(&client, "codeAction", second_line);
  json_t *said = converse(&client);
  size_t index, answers = 0;
  json_t *message;
  json_array_foreach(said, index, message) {
    if (strcmp(field(message, "id"), "1") != 0) continue;
    if (answers < TM_COUNT(characters))
      assert_contains(field(message, "result.0.edit"), TEXT("\"character\": %zu}", 47 + answers));
    else
      assert_string_equal(field(message, "result"), "[]");
    answers++;
  }
  assert_int_equal(answers, TM_COUNT(characters) + 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(positions_count_utf16_units),    SCRATCH_TEST(fix_all_leaves_withheld_fixes),
      SCRATCH_TEST(diagnostics_follow_the_text),    SCRATCH_TEST(mistakes_do_not_stop_the_server),
      SCRATCH_TEST(edits_are_never_for_stale_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

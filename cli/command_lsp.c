// `lsp`: the language server's life cycle and its messages.
#include "cli/commands.h"
#include "cli/lsp/features.h"
#include "cli/lsp/transport.h"

enum { NOT_JSON = -32700, BAD_REQUEST = -32600, NO_METHOD = -32601, NOT_STARTED = -32002 };
enum { WHOLE_TEXT = 1 };

typedef struct {
  TmWorkspace workspace;
  enum { WAITING, RUNNING, SHUT_DOWN } stage;
} Server;

static json_t *capabilities(void) {
  return json_pack("{s:{s:s, s:{s:b, s:i, s:b}, s:{s:[s, s]}, s:b}, s:{s:s, s:s}}", "capabilities",
                   "positionEncoding", "utf-16", "textDocumentSync", "openClose", true, "change",
                   WHOLE_TEXT, "save", true, "codeActionProvider", "codeActionKinds", "quickfix",
                   TM_FIX_ALL_KIND, "hoverProvider", true, "serverInfo", "name", "tensormod",
                   "version", TM_VERSION);
}

static TmDocument *document_of(const Server *server, const json_t *parameters) {
  return tm_find_document(&server->workspace,
                          tm_json_get(json_object_get(parameters, "textDocument"), "uri"));
}

static void answer(Server *server, json_t *id, TmStr method, const json_t *parameters) {
  TmDocument *document = document_of(server, parameters);
  if (server->stage == WAITING && tm_str_is(method, "initialize")) {
    server->stage = RUNNING;
    tm_respond(id, capabilities());
  } else if (server->stage != RUNNING) {
    tm_respond_with_error(id, server->stage == WAITING ? NOT_STARTED : BAD_REQUEST,
                          "the server is not running");
  } else if (tm_str_is(method, "shutdown")) {
    server->stage = SHUT_DOWN;
    tm_respond(id, NULL);
  } else if (tm_str_is(method, "textDocument/codeAction")) {
    tm_respond(id, document ? tm_lsp_code_actions(&server->workspace, document, parameters) : NULL);
  } else if (tm_str_is(method, "textDocument/hover")) {
    tm_respond(id, document ? tm_lsp_hover(&server->workspace, document, parameters) : NULL);
  } else {
    tm_respond_with_error(id, NO_METHOD, "no such method");
  }
}

static void publish(const TmDocument *document, json_t *diagnostics) {
  tm_notify("textDocument/publishDiagnostics",
            json_pack("{s:s, s:O*, s:o}", "uri", document->uri, "version", document->version,
                      "diagnostics", diagnostics));
}

static void take_note(Server *server, TmStr method, const json_t *parameters) {
  TmDocument *document = document_of(server, parameters);
  const json_t *item = json_object_get(parameters, "textDocument"),
               *changes = json_object_get(parameters, "contentChanges");
  json_t *text = json_object_get(
      changes ? json_array_get(changes, json_array_size(changes) - 1) : item, "text");
  if (tm_str_is(method, "textDocument/didOpen") && json_is_string(text))
    document = tm_open_document(&server->workspace, tm_json_get(item, "uri"),
                                tm_json_get(item, "languageId"));
  if (document && json_is_string(text) &&
      tm_str_in(method, "textDocument/didOpen textDocument/didChange")) {
    tm_set_text(document, text, json_object_get(item, "version"));
  } else if (document && tm_str_is(method, "textDocument/didClose")) {
    publish(document, json_array());
    tm_close_document(&server->workspace, document);
  } else if (tm_str_in(method, "textDocument/didSave workspace/didChangeWatchedFiles "
                               "workspace/didChangeConfiguration")) {
    tm_workspace_refresh(&server->workspace);
  }
}

static void publish_changed(Server *server) {
  TM_EACH(document, server->workspace.documents) {
    if (!(*document)->is_published)
      publish(*document, tm_lsp_diagnostics(&server->workspace, *document));
    (*document)->is_published = true;
  }
}

// Returns false when it is time to exit.
static bool handle(Server *server, const json_t *message) {
  TmStr method = tm_str(tm_json_get(message, "method"));
  json_t *id = json_object_get(message, "id"), *parameters = json_object_get(message, "params");
  if (!json_is_object(message)) {
    TM_EACH(document, server->workspace.documents) (*document)->may_lag = true;
    tm_respond_with_error(NULL, message ? BAD_REQUEST : NOT_JSON,
                          "a message must be a JSON object");
  } else if (id && method.len) {
    publish_changed(server);
    answer(server, id, method, parameters);
  } else if (server->stage == RUNNING) {
    take_note(server, method, parameters);
  }
  return !tm_str_is(method, "exit");
}

static TmStatus serve(const TmOptions *options) {
  Server server = {.workspace.options = options};
  TmInbox inbox = {0};
  json_t *message;
  for (bool goes_on = true; goes_on && tm_receive(&inbox, &message); json_decref(message)) {
    goes_on = handle(&server, message);
    // Keystrokes that came in a burst are checked once.
    if (goes_on && !tm_has_mail(&inbox)) publish_changed(&server);
  }
  if (server.stage == RUNNING) publish_changed(&server);
  arrfree(inbox.buffer);
  tm_workspace_free(&server.workspace);
  // The protocol asks for status 1 when no `shutdown` came first.
  return server.stage == SHUT_DOWN ? TM_CLEAN : TM_FINDINGS;
}

const TmCliCommand tm_command_lsp = {
    "lsp", "Run the language server",
    "Usage: tensormod lsp [FLAGS]\n"
    "\n"
    "Serves diagnostics, quick fixes, fix-all and the rules' explanations on standard input and\n"
    "output. It reads .tensormod.yaml, takes the flags of `check` that choose rules and fixes, "
    "and\n"
    "never asks Clang.\n"
    "\n"
    "  --stdio           Changes nothing; some editors pass it\n",
    serve, "stdio"};

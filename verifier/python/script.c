#include "verifier/python/script.h"

#include "base/files.h"
#include "verifier/python/server.h"

#include <inttypes.h>

// A JSON string is a Python one too.
static void append_literal(char **text, const char *value) {
  json_t *string = tm_json_text(tm_str(value));
  char *literal = json_dumps(string, JSON_ENCODE_ANY);
  tm_append(text, tm_str(literal));
  free(literal);
  json_decref(string);
}

static void append_call(char **text, const char *name, const TmDatum *layout, bool forward_only) {
  tm_appendf(text, "%s = results(call, {", name);
  if (layout) {
    append_literal(text, layout->label);
    tm_appendf(text, ": Layout(strides=[");
    for (int d = 0; d < layout->rank; d++)
      tm_appendf(text, d ? ", %" PRId64 : "%" PRId64, layout->strides[d]);
    tm_appendf(text, "]");
    if (layout->offset) tm_appendf(text, ", offset=%" PRId64, layout->offset);
    for (int d = 0, count = 0; layout->shares >> d; d++)
      if (layout->shares >> d & 1) tm_appendf(text, count++ ? ", %d" : ", repeated=[%d", d);
    tm_appendf(text, layout->shares ? "])" : ")");
  }
  tm_appendf(text, forward_only ? "}, backward=False)\n" : "})\n");
}

static char *source_of(TmScript script) {
  char *text = NULL;
  append_literal(&text, script.summary);
  tm_appendf(&text, "\n\n"
                    "import os\n\n"
                    "from tensormod_runner.loading import prepare\n\n"
                    "call = prepare(os.path.join(os.path.dirname(__file__), \"call\"))\n\n"
                    "import torch\n"
                    "from tensormod_runner.replay import Layout, results\n\n");
  append_call(&text, "expected", script.layouts[0], script.forward_only);
  if (script.layouts[1]) append_call(&text, "actual", script.layouts[1], script.forward_only);
  if (script.value) {
    double tolerance = tm_tolerance_for(script.value->dtype, script.tolerance);
    tm_appendf(&text, "name = ");
    append_literal(&text, script.value->label);
    tm_appendf(&text,
               "\ntorch.testing.assert_close(\n"
               "    actual[name], expected[name], rtol=%g, atol=%g, equal_nan=True\n)\n",
               tolerance, tolerance);
    if (script.value->marks & TM_MARK_REQUIRES_GRAD)
      tm_appendf(&text, "assert actual[name].requires_grad\n");
  }
  tm_appendf(&text, "print(\"No difference.\")\n");
  return text;
}

TmShowScript tm_write_script(TmArena *arena, TmScript script) {
  const char *stem = tm_json_get(script.call, "stem"), *scripts = tm_cache_folder(arena, "scripts");
  const char *key =
      tm_format(arena, "%zu %s %s", script.call_index, tm_json_get(script.call, "file"),
                tm_json_get(script.call, "function"));
  const char *folder =
      tm_format(arena, "%s/%.12s", scripts ? scripts : "", tm_cache_name(arena, tm_str(key)));
  const char *path = script.number ? tm_format(arena, "%s/show%zu.py", folder, script.number + 1)
                                   : tm_join(arena, folder, "show.py");
  char *source = source_of(script);
  bool ok = scripts && tm_make_folders(folder) && tm_write_file(path, tm_buffer_str(source));
  for (TmStr rest = tm_str("__init__ loading replay"), name; tm_str_split(&rest, ' ', &name);)
    ok = ok && tm_install_module(arena, folder, tm_copy(arena, name));
  for (TmStr rest = tm_str(".json .pt"), ending; ok && tm_str_split(&rest, ' ', &ending);) {
    TM_CLEAR(source);
    ok = tm_read_file(tm_format(arena, "%s%.*s", stem, TM_FMT(ending)), &source) &&
         tm_write_file(tm_format(arena, "%s/call%.*s", folder, TM_FMT(ending)),
                       tm_buffer_str(source));
  }
  arrfree(source);
  return (TmShowScript){tm_copy(arena, tm_str(tm_json_get(script.call, "python"))),
                        ok ? path : NULL};
}

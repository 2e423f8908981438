#include "analyzer/syntax/phrase.h"
#include "rewriters/includes.h"
#include "rules/engine/rule.h"

enum { STREAM = 3 }; // its position in `<<<grid, block, bytes, stream>>>`

static const char current_stream[] = "c10::cuda::getCurrentCUDAStream()";

typedef struct {
  size_t commas;
  const TmToken *last_item, *close;
} Configuration;

static Configuration read_configuration(const TmUnit *unit, const TmToken *first) {
  Configuration configuration = {0, first, NULL};
  for (const TmToken *token = first; token + 3 < unit->end && token->symbol != ';';
       token = tm_token_skip(token)) {
    if (token->symbol == '>' && token[1].symbol == '>' && token[2].symbol == '>' &&
        token[3].symbol == '(') {
      configuration.close = token;
      break;
    }
    if (token->symbol != ',') continue;
    configuration.commas++;
    configuration.last_item = token + 1;
  }
  return configuration;
}

static void check_launch(TmLint *lint, const TmToken *open) {
  Configuration launch = read_configuration(lint->unit, open + 3);
  // With one item, a macro holds the rest.
  if (!launch.close || !launch.commas) return;
  bool names_default = launch.commas == STREAM && launch.last_item + 1 == launch.close &&
                       tm_str_in(tm_token_text(lint->source, launch.last_item),
                                 "0 NULL nullptr cudaStreamDefault cudaStreamLegacy");
  if ((launch.commas >= STREAM && !names_default) ||
      !tm_runs_for_python(lint->layouts, open->span.start))
    return;
  TmFinding *finding =
      tm_report(lint, (TmSpan){open->span.start, launch.close[2].span.end},
                "this kernel runs on the default stream, not on PyTorch's current one");
  finding->help = "pass the current stream";
  TmEditor editor = tm_editor(lint, &finding->fix);
  // A file without PyTorch's headers may be built without their paths.
  if (!tm_source_has(lint->source, "Tensor") || tm_uses_stable_abi(lint->source)) {
    tm_withhold(&finding->fix, TM_FIX_NONE,
                "the stream must come from a caller that has ATen's headers");
    return;
  }
  tm_withhold(&finding->fix, TM_FIX_UNSAFE, "it changes what the kernel waits for");
  uint32_t end = launch.close[-1].span.end;
  if (names_default)
    tm_edit_replace(editor, launch.last_item->span, current_stream);
  else
    tm_edit_replace(editor, (TmSpan){end, end},
                    TM_TEXT(lint, "%s, %s", launch.commas == 1 ? ", 0" : "", current_stream));
  if (!tm_is_included(lint->unit->outline, "ATen/cuda/CUDAContext.h", end))
    tm_edit_add_include(editor, "c10/cuda/CUDAStream.h", end);
}

static void check(TmLint *lint) {
  const TmSource *source = lint->source;
  for (const char *at = source->text; (at = tm_source_find(source, at, tm_str("<<<"))); at += 3) {
    uint32_t offset = at - source->text;
    lint->unit = tm_unit_at(tm_lint_outline(lint), offset);
    const TmToken *open = lint->unit ? tm_unit_token(lint->unit, offset) : NULL;
    if (open && open->span.start == offset && open->symbol == '<') check_launch(lint, open);
  }
}

const TmRule tm_rule_default_stream = {
    .name = "default-stream",
    .summary = "A kernel launch that ignores PyTorch's current stream",
    .details =
        "PyTorch queues its work on the current stream. A kernel on the default stream does not "
        "wait for\n"
        "that work under `torch.cuda.stream`, and cannot be captured in a CUDA graph. The rule "
        "reports a\n"
        "`<<<...>>>` launch without a stream, if Python can reach it.\n"
        "\n"
        "```diff\n"
        "-negate<<<blocks, threads>>>(values, count);\n"
        "+negate<<<blocks, threads, 0, c10::cuda::getCurrentCUDAStream()>>>(values, count);\n"
        "```\n"
        "\n"
        "The fix needs `--unsafe-fixes`.\n",
    .group = "bugs upgrade",
    .languages = TM_CPP,
    .on_file = check,
};

#include "analyzer/meaning/names.h"
#include "analyzer/syntax/phrase.h"
#include "rules/engine/rule.h"

static const char reductions[] = "sum mean max min norm std var prod median";

// Only the word `data` is common.
static void sift(TmSieve sieve) {
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    char first = sieve.source->text[hit->span.start];
    const char *after = tm_text_after(sieve.source, hit->span.end);
    if (first == 'a' ? *after != '='
                     : !tm_str_ends(tm_text_before(sieve.source, hit->span.start), ".") ||
                           (first == 'd' &&
                            (*after != '[' ||
                             *tm_text_after(sieve.source, after + 1 - sieve.source->text) != '0')))
      hit->tags &= ~sieve.bit;
  }
}

// A reduction over everything, or a loss by its name.
static bool is_scalar(const TmNode *node) {
  if (node->kind == TM_NAME && tm_str_hints(node->name, "loss") &&
      !tm_str_hints(node->name, "losses"))
    return true;
  node = tm_definition(node);
  while (tm_is_call(node, "cpu float double detach") && tm_receiver(node))
    node = tm_definition(tm_receiver(node));
  if (tm_is_call(node, reductions) && tm_receiver(node))
    return tm_argument_count(node) ==
           (tm_str_is(tm_receiver(node)->name, "torch") && tm_argument(node, 0));
  return (node->kind == TM_CALL || node->kind == TM_MEMBER) &&
         tm_str_hints(node->name, "loss criterion") && !tm_str_hints(node->name, "losses") &&
         !tm_keyword(node, "reduction");
}

static void check_data(TmLint *lint, const TmToken *word) {
  if (word[1].partner != 2 || !tm_str_is(tm_token_text(lint->unit->outline->source, word + 2), "0"))
    return;
  const TmNode *root = tm_model(lint->unit)->root;
  if (root)
    TM_EACH_NODE(node, root) {
      if (node->kind != TM_MEMBER || node->name_span.start != word->span.start) continue;
      const TmNode *index = node->parent;
      if (!is_scalar(node + 1) || (index->parent->kind == TM_ASSIGN && index->parent + 1 == index))
        return;
      TmSpan span = {word->span.start, word[3].span.end};
      TmFinding *finding = tm_report(
          lint, span,
          "`.data[0]` fails on a tensor with no dimensions, which a loss or a full reduction is");
      finding->help = "use `.item()`";
      tm_edit_replace(tm_editor(lint, &finding->fix), span, "item()");
      tm_withhold(&finding->fix, TM_FIX_UNSAFE, "the tensor may have more than one element");
      return;
    }
}

static void check(TmLint *lint, const TmToken *word) {
  const TmSource *source = lint->unit->outline->source;
  if (tm_token_is(source, word, "async")) {
    const TmToken *callee = tm_call_around(lint->unit, word);
    if (word[1].symbol != '=' || !callee || callee[-1].symbol != '.' ||
        !tm_token_in(source, callee, "cuda copy_ type"))
      return;
    TmFinding *finding = tm_report(lint, word->span, "`async` is a keyword from Python 3.7 on");
    finding->severity = TM_ERROR_SEVERITY;
    finding->help = "use `non_blocking`";
    tm_edit_replace(tm_editor(lint, &finding->fix), word->span, "non_blocking");
  } else if (word[-1].symbol != '.' || !tm_uses_torch(lint->unit->outline)) {
    return;
  } else if (tm_token_is(source, word, "data")) {
    check_data(lint, word);
  } else if (!tm_token_in(source, word - 2, "self args")) {
    tm_report(lint, word->span, "`volatile` has done nothing since PyTorch 0.4")->help =
        "use `torch.no_grad()` and `torch.is_grad_enabled()`";
  }
}

const TmRule tm_rule_legacy_idiom = {
    .name = "legacy-idiom",
    .summary = "Python from before PyTorch 0.4: `.data[0]`, `.volatile` and `async=`",
    .details =
        "```diff\n"
        "-total += loss.data[0]\n"
        "+total += loss.item()\n"
        "-x = x.cuda(async=True)\n"
        "+x = x.cuda(non_blocking=True)\n"
        "```\n"
        "\n"
        "`.data[0]` is still right for a row of a weight, so it is reported only on a reduction "
        "over all\n"
        "dimensions, and on what is named as a loss. `deprecated-api` has `Variable(...)`.\n",
    .group = "upgrade",
    .languages = TM_PYTHON,
    .words = "data volatile async",
    .sift = sift,
    .on_word = check,
};

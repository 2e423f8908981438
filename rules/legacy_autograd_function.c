#include "analyzer/meaning/names.h"
#include "analyzer/syntax/phrase.h"
#include "rules/table/table.h"

enum { STATIC_FROM = 4, ONLY_STATIC_FROM = 105 };

typedef struct {
  TmLint *lint;
  const TmSource *source;
  const TmToken *name;
  TmUnit *init, *forward, *backward;
  bool has_more;           // methods
  const char *context;     // what `self` becomes, or NULL if it stays
  size_t inputs, settings; // parameters of `forward` and `__init__`, without `self`
  TmFix *fix;
} Class;

static const TmNode *root_of(TmUnit *method) { return tm_model(method)->root; }
static const TmNode *self_of(TmUnit *method) {
  const TmNode *first = tm_first(root_of(method));
  while (first->kind == TM_DECORATOR) first = tm_next(first);
  return first;
}

static void refuse(const Class *class, const char *reason) {
  tm_withhold(class->fix, TM_FIX_NONE, reason);
}

// Returns how many parameters follow `self`.
static size_t check_method(const Class *class, TmUnit *method) {
  const TmNode *root = root_of(method);
  if (!root || method->model->errors || !method->parameters || method->body == method->end ||
      !method->first->indent) {
    refuse(class, "a method does not parse, or is on one line");
    return 0;
  }
  size_t count = 0;
  TM_EACH_CHILD(child, root) {
    if (child->kind == TM_DECORATOR &&
        (method != class->backward || !tm_str_is(tm_last(child)->name, "once_differentiable")))
      refuse(class, "a method has a decorator");
    if (child->flags & TM_VARIADIC) refuse(class, "a method takes any number of arguments");
    count += child->kind == TM_PARAMETER;
  }
  if (!count || count != tm_item_count(method, method->parameters))
    refuse(class, "a method's parameters are not plain");
  return count - (count > 0);
}

static bool is_super_call(const TmNode *statement) {
  return statement->kind == TM_STATEMENT && tm_is_call(tm_first(statement), "__init__");
}

static bool is_docstring(const TmNode *statement) {
  return statement && statement->kind == TM_STATEMENT && statement[1].kind == TM_STRING;
}

// The two bodies become one, so a name of one must not capture a name of the other.
static void check_names(const Class *class, TmUnit *binder, TmUnit *user) {
  TM_EACH_NODE(bound, root_of(binder)) {
    if (!bound->variable || bound->variable->declaration != bound || bound == self_of(binder))
      continue;
    TM_EACH_NODE(used, root_of(user))
      if (used->variable && tm_str_equal(used->name, bound->name) &&
          (!used->variable->declaration || (used->kind == TM_PARAMETER && user == class->forward)))
        refuse(class,
               TM_TEXT(class->lint, "`%.*s` means one thing in `__init__` and another in `forward`",
                       TM_FMT(used->name)));
  }
}

// Whatever else the class holds is out of a context's reach.
static void check_class(Class *class, const TmToken *end) {
  for (const TmToken *line = class->name; line < end; line++)
    if (line->indent == class->forward->first->indent && line->kind != TM_TOKEN_STRING &&
        line->symbol != '@' && !tm_token_in(class->source, line, "def pass"))
      class->has_more = true;
  if (class->has_more)
    refuse(class, "the class has more than `__init__`, `forward` and `backward`");
  class->inputs = check_method(class, class->forward);
  if (class->backward) check_method(class, class->backward);
  if (class->init) class->settings = check_method(class, class->init);
  if (!class->init || class->fix->grade == TM_FIX_NONE) return;
  check_names(class, class->init, class->forward);
  check_names(class, class->forward, class->init);
  TM_EACH_NODE(node, root_of(class->init))
    if (node->kind == TM_RETURN && tm_enclosing(node, TM_FUNCTION) == root_of(class->init))
      refuse(class, "`__init__` returns early");
  if (!tm_str_equal(self_of(class->init)->name, self_of(class->forward)->name) ||
      class->init->body->indent != class->forward->body->indent)
    refuse(class, "`__init__` and `forward` differ in their indentation or their name for `self`");
}

static void rename_self(const Class *class, TmUnit *method, TmEditor editor) {
  TM_EACH_NODE(node, root_of(method)) {
    if (node->variable != self_of(method)->variable) continue;
    if (class->context)
      tm_edit_replace(editor,
                      node->kind == TM_PARAMETER ? node->name_span : tm_bare_span(method, node),
                      class->context);
    if (node->parent->kind == TM_MEMBER && tm_str_is(node->parent->name, "saved_variables"))
      tm_edit_replace(editor, node->parent->name_span, "saved_tensors");
  }
}

// The parameters after `self`: as written, or else their names, each with `suffix`. Each has a
// comma before it.
static const char *parameters(const Class *class, TmUnit *method, const char *suffix) {
  const char *text = "";
  if (method)
    TM_EACH_CHILD(parameter, root_of(method)) {
      if (parameter->kind != TM_PARAMETER || parameter == self_of(method)) continue;
      const TmNode *fallback = suffix ? NULL : tm_first(parameter);
      text = TM_TEXT(class->lint, "%s, %.*s%s%.*s", text, TM_FMT(parameter->name),
                     fallback ? "="
                     : suffix ? suffix
                              : "",
                     TM_FMT(fallback ? tm_node_text(method, fallback) : tm_str("")));
    }
  return text;
}

static void insert(TmEditor editor, uint32_t offset, const char *text) {
  tm_edit_replace(editor, (TmSpan){offset, offset}, text);
}

// Each setting is an input now, whose gradient is None.
static void pad_gradients(const Class *class, TmEditor editor) {
  const TmNode *root = root_of(class->backward);
  TM_EACH_NODE(node, root) {
    const TmNode *value =
        node->kind == TM_RETURN && tm_enclosing(node, TM_FUNCTION) == root ? tm_first(node) : NULL;
    if (!value) continue;
    const TmNode *last = value->kind == TM_LIST ? tm_last(value) : NULL;
    size_t given = last ? tm_child_count(value) : class->inputs;
    const char *padding = "";
    for (size_t i = given < class->inputs ? given : class->inputs;
         i < class->inputs + class->settings; i++)
      padding = TM_TEXT(class->lint, "%s, None", padding);
    if (!last && (class->inputs > 1 || tm_definition(value)->kind == TM_LIST ||
                  tm_is_call(value, "tuple"))) {
      bool is_simple = value->kind == TM_NAME || value->kind == TM_CALL;
      insert(editor, value->span.start, is_simple ? "(*" : "(*(");
      padding = TM_TEXT(class->lint, "%s%s)", is_simple ? "" : ")", padding);
    }
    insert(editor, (last ? last : value)->span.end, padding);
  }
}

// The statements of `__init__` that `forward` takes over, each with what starts the next line.
static const char *moved_body(const Class *class, const char *new_line) {
  TmFix renames = {0};
  rename_self(class, class->init, tm_editor(class->lint, &renames));
  char *text = NULL;
  uint32_t from = tm_source_line(class->source, class->init->body[-1].span.end).end;
  const TmNode *body = tm_last(root_of(class->init));
  TM_EACH_CHILD(statement, body) {
    const TmToken *next = tm_unit_token(class->init, statement->span.end);
    if (next < class->init->end && !next->indent)
      refuse(class, "`__init__` has several statements on a line");
    TmSpan span = {tm_text_after(class->source, from) - class->source->text,
                   tm_source_line(class->source, statement->span.end).end};
    from = span.end;
    if (is_super_call(statement) || (statement == body + 1 && is_docstring(statement))) continue;
    tm_apply_edits(&text, class->source, span, renames.edits);
    tm_append(&text, tm_str(new_line));
  }
  const char *moved = TM_TEXT(class->lint, "%.*s", TM_FMT(tm_buffer_str(text)));
  arrfree(text);
  arrfree(renames.edits);
  return moved;
}

static const char *line_like(const Class *class, const TmToken *token) {
  uint32_t start = tm_source_line(class->source, token->span.start).start;
  return TM_TEXT(class->lint, "%s%.*s",
                 start > 1 && class->source->text[start - 2] == '\r' ? "\r\n" : "\n",
                 TM_FMT(tm_source_text(class->source, (TmSpan){start, token->span.start})));
}

// `Op(settings)(inputs)` goes on working in every file, since `Op(settings)` now gives a function.
static void rewrite(const Class *class) {
  TmEditor editor = tm_editor(class->lint, class->fix);
  TmUnit *forward = class->forward, *init = class->init;
  const char *outer = line_like(class, forward->first), *inner = line_like(class, forward->body),
             *inputs = parameters(class, forward, NULL),
             *arguments = TM_TEXT(class->lint, "%s%s", parameters(class, forward, ""),
                                  parameters(class, init, "")),
             *result = class->settings ? TM_TEXT(class->lint, "return lambda%s: cls.apply(%s)",
                                                 inputs + (*inputs != 0), arguments + 2)
                                       : "return cls.apply",
             *opening = "@staticmethod";
  if (init) {
    const TmNode *first = tm_first(tm_last(root_of(init))),
                 *own = tm_first(tm_last(root_of(forward)));
    tm_edit_replace(editor, root_of(init)->name_span, "__new__");
    tm_edit_replace(editor, self_of(init)->name_span, "cls");
    if (init->body[-2].symbol != ')')
      tm_edit_replace(
          editor, (TmSpan){tm_token_skip(init->parameters)[-1].span.end, init->body[-1].span.start},
          "");
    uint32_t kept = is_docstring(first) ? first->span.end : init->body[-1].span.end;
    tm_edit_replace(editor,
                    (TmSpan){tm_source_line(class->source, kept).end,
                             tm_source_line(class->source, init->end[-1].span.end).end},
                    TM_TEXT(class->lint, "%s%s", inner, result));
    const char *moved = moved_body(class, inner);
    uint32_t place = tm_source_line(class->source,
                                    is_docstring(own) ? own->span.end : forward->body[-1].span.end)
                         .end;
    if (*moved)
      insert(editor, place,
             TM_TEXT(class->lint, "%s%.*s", inner, (int)(strlen(moved) - strlen(inner)), moved));
  } else {
    opening = TM_TEXT(class->lint, "def __new__(cls):%s%s%.*s%s%s", inner, result,
                      (int)strspn(outer, "\r\n"), outer, outer, opening);
  }
  tm_edit_insert_line(editor, forward->first->span.start, opening);
  rename_self(class, forward, editor);
  if (class->settings)
    insert(editor, tm_child(root_of(forward), class->inputs)->span.end,
           parameters(class, init, strchr(inputs, '=') ? "=None" : ""));
  if (!class->backward) return;
  tm_edit_insert_line(editor, class->backward->first->span.start, "@staticmethod");
  rename_self(class, class->backward, editor);
  if (class->settings) pad_gradients(class, editor);
}

static bool is_function_class(TmLint *lint, const TmToken *word) {
  TmPhrase base = tm_phrase_ending_at(lint->unit, word);
  const TmSource *source = lint->unit->outline->source;
  if (base.first[-1].symbol != '(' || base.first[-2].kind != TM_TOKEN_WORD ||
      !tm_token_is(source, base.first - 3, "class") || word[1].symbol != ')')
    return false;
  const TmAlias *alias =
      tm_alias_at(lint->unit->outline, tm_token_text(source, base.first), word->span.start);
  return alias && tm_str_starts(tm_str(alias->target), "torch") &&
         (strstr(alias->target, "autograd") ||
          tm_str_has(tm_phrase_text(lint->unit, base), "autograd"));
}

// `Op.apply` works whatever the methods look like.
static bool is_applied(const Class *class) {
  for (const TmToken *token = class->lint->unit->outline->tokens.code + 1; token->kind; token++)
    if (token[1].symbol == '.' && tm_same_word(class->lint->unit, token, class->name) &&
        tm_token_is(class->source, token + 2, "apply"))
      return true;
  return false;
}

static void check(TmLint *lint, const TmToken *word) {
  TmOutline *outline = lint->unit->outline;
  if (!is_function_class(lint, word)) return;
  Class class = {.lint = lint,
                 .source = outline->source,
                 .name = tm_phrase_ending_at(lint->unit, word).first - 2,
                 .context = "ctx"};
  const TmToken *end = word;
  for (; end->kind && (!end->indent || end->indent > class.name[-1].indent); end++) {
    if (tm_token_is(class.source, end, "ctx")) class.context = NULL;
    TmUnit *unit = end->indent ? tm_unit_at(outline, end->span.start) : NULL;
    if (!unit || unit->first != end || unit->kind != TM_UNIT_FUNCTION) continue;
    TmUnit **slot = tm_str_is(unit->name, "forward")    ? &class.forward
                    : tm_str_is(unit->name, "backward") ? &class.backward
                    : tm_str_is(unit->name, "__init__") ? &class.init
                                                        : NULL;
    class.has_more |= !slot || *slot;
    if (slot) *slot = unit;
  }
  TmRelease release = tm_target_release(lint->settings, class.source);
  if (!class.forward || !class.forward->parameters ||
      !tm_token_is(class.source, class.forward->parameters + 1, "self") ||
      tm_unit_has_word(class.forward, "staticmethod classmethod") || release < STATIC_FROM ||
      is_applied(&class))
    return;
  TmFinding *finding =
      tm_report(lint, class.name->span,
                "`%.*s` has a `forward` that is not static, which fails from PyTorch 1.5 on",
                TM_FMT(tm_token_text(class.source, class.name)));
  finding->severity = release < ONLY_STATIC_FROM ? TM_WARNING : TM_ERROR_SEVERITY;
  finding->help = "make `forward` and `backward` static, pass the settings to `apply`, and return "
                  "`None` as their gradients";
  class.fix = &finding->fix;
  check_class(&class, end);
  if (class.fix->grade == TM_FIX_NONE) return;
  tm_withhold(class.fix, TM_FIX_UNSAFE,
              "calling the class gives a function, so there is no instance to keep state, to "
              "derive from or to pickle");
  rewrite(&class);
}

// Nearly every such class is static by now.
static void sift(TmSieve sieve) {
  const TmSource *source = sieve.source;
  const char *forward = source->text;
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    if (forward && forward < source->text + hit->span.end)
      forward = tm_source_find(source, source->text + hit->span.end, tm_str("def forward"));
    if (*tm_text_after(source, hit->span.end) != ')' || !forward ||
        tm_str_ends(tm_text_before(source, forward - source->text), "@staticmethod"))
      hit->tags &= ~sieve.bit;
  }
}

const TmRule tm_rule_legacy_autograd_function = {
    .name = "legacy-autograd-function",
    .summary = "An `autograd.Function` that is used through its instances",
    .details = "From PyTorch 1.5 on, calling an instance raises an error. The fix makes the "
               "methods static and\n"
               "hands the settings to `forward`. The callers stay as they are, in any file: "
               "`Scale(2)(x)` still works.\n"
               "\n"
               "```diff\n"
               " class Scale(torch.autograd.Function):\n"
               "-    def __init__(self, factor):\n"
               "-        self.factor = factor\n"
               "+    def __new__(cls, factor):\n"
               "+        return lambda x: cls.apply(x, factor)\n"
               " \n"
               "-    def forward(self, x):\n"
               "-        return x * self.factor\n"
               "+    @staticmethod\n"
               "+    def forward(ctx, x, factor):\n"
               "+        ctx.factor = factor\n"
               "+        return x * ctx.factor\n"
               " \n"
               "-    def backward(self, grad):\n"
               "-        return grad * self.factor\n"
               "+    @staticmethod\n"
               "+    def backward(ctx, grad):\n"
               "+        return grad * ctx.factor, None\n"
               "```\n"
               "\n"
               "A class with other methods or attributes is only reported.\n",
    .group = "upgrade",
    .severity = TM_ERROR_SEVERITY,
    .languages = TM_PYTHON,
    .words = "Function",
    .sift = sift,
    .on_word = check,
};

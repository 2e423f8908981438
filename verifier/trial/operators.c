// Caffe2 operators as entries: the registry and the schemas say what they take.
#include "verifier/inputs/input.h"
#include "verifier/trial/runner.h"

static void add_parameter(TmEntry *entry, TmParameter parameter) {
  TM_EACH(known, entry->parameters)
    if (strcmp(known->name, parameter.name) == 0) return;
  if (arrlen(entry->parameters) < TM_MOST_ARGUMENTS) arrput(entry->parameters, parameter);
}

static TmParameterKind kind_of(const TmSource *source, const TmToken *type, const TmToken *end) {
  for (; type < end; type++) {
    if (tm_token_in(source, type, "float double T")) return TM_TAKES_REAL;
    if (tm_token_is(source, type, "string")) return TM_TAKES_TEXT;
    if (tm_token_is(source, type, "bool")) return TM_TAKES_BOOL;
  }
  return TM_TAKES_INTEGER;
}

// A schema does not give its arguments' types, but the calls that read them do.
static void add_arguments(TmEntry *entry, TmArena *arena, const TmSource *source,
                          const TmToken *tokens) {
  TM_EACH(token, tokens) {
    if (!tm_token_in(source, token, "GetSingleArgument GetRepeatedArgument OP_SINGLE_ARG"))
      continue;
    const TmToken *name = token;
    while (name->kind && name->kind != TM_TOKEN_STRING && name->symbol != ')') name++;
    if (name->kind != TM_TOKEN_STRING || name->span.end - name->span.start < 3) continue;
    TmStr text = tm_source_text(source, (TmSpan){name->span.start + 1, name->span.end - 1});
    add_parameter(entry, (TmParameter){.name = tm_copy(arena, text),
                                       .kind = kind_of(source, token, name),
                                       .optional = true,
                                       .list = tm_token_is(source, token, "GetRepeatedArgument")});
  }
}

static void complete(TmEntry *entry, TmBuildUnit *unit) {
  TmOperatorForm most = {0};
  TM_EACH(form, entry->forms) {
    if (form->inputs > most.inputs) most.inputs = form->inputs;
    if (form->outputs > most.outputs) most.outputs = form->outputs;
  }
  for (int i = 0; i < most.inputs; i++)
    add_parameter(entry, (TmParameter){.name = tm_format(&unit->arena, "input%d", i),
                                       .kind = TM_TAKES_TENSOR});
  for (int o = 0; o < most.outputs; o++)
    add_parameter(entry, (TmParameter){.name = tm_format(&unit->arena, "output%d", o),
                                       .kind = TM_TAKES_BLOB});
  TM_EACH(file, unit->files) {
    add_arguments(entry, &unit->arena, (*file)->source, (*file)->tokens.code);
    add_arguments(entry, &unit->arena, (*file)->source, (*file)->tokens.macros);
  }
  if (!entry->forms) entry->obstacle = "its schema needs more inputs or outputs than can be made";
  TmFile *file = unit->files[0];
  TM_EACH(token, file->tokens.code)
    if (!entry->first_line && tm_token_is(file->source, token, entry->name) &&
        token[-1].symbol == '(')
      entry->first_line = entry->last_line =
          tm_source_position(file->source, token->span.start).line;
}

void tm_find_operators(const TmProgram *program, TmBuildUnit *unit) {
  TmRunner runner = tm_runner_start(program, unit, 0);
  TmCallResult result = {0};
  TmEntry listing = {.name = "", .index = TM_LIST_OPERATORS};
  tm_runner_send(&runner, (TmCallRequest){&listing, tm_str(""), .device = unit->device,
                                          .most_blocks = TM_BLOCKS_TO_HANG});
  tm_runner_receive(&runner, &result);
  tm_runner_stop(&runner);
  if (result.ending != TM_RETURNED) unit->problem = tm_copy(&unit->arena, tm_str(result.message));
  ptrdiff_t first = arrlen(unit->entries);
  TM_EACH(listed, result.values) {
    const TmDatum *value = *listed;
    if (value->kind != TM_DATUM_FORM) {
      arrput(unit->entries, ((TmEntry){.name = tm_copy(&unit->arena, tm_str(value->label)),
                                       .index = TM_CALL_OPERATOR}));
      continue;
    }
    TmOperatorForm form = {.inputs = (int)value->sizes[0], .outputs = (int)value->sizes[1]};
    for (int o = 0; o < form.outputs; o++) {
      form.in_place[o] = value->strides[o];
      form.enforced[o] = value->sizes[2 + o];
    }
    arrput(arrlast(unit->entries).forms, form);
  }
  for (ptrdiff_t i = first; i < arrlen(unit->entries); i++) complete(&unit->entries[i], unit);
  tm_call_result_free(&result);
}

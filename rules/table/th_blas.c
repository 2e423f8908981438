// PyTorch exports no `gemm`, so the GPU gets cuBLAS, which THC wrapped, and the CPU gets ATen's
// operators on views of the pointers.
#include "rules/table/th_blas.h"

#include "rewriters/includes.h"
#include "rules/table/match.h"

enum { MOST_ARGUMENTS = 18 };

// A letter for each argument: the state, a transposition, a factor, or `.` for any other.
static const struct {
  const char *name, *roles;
} routines[] = {{"gemm", "stt...f....f.."},
                {"gemv", "st..f....f.."},
                {"ger", "s..f......"},
                {"gemmBatched", "stt...f....f..."},
                {"gemmStridedBatched", "stt...f......f...."}};

typedef struct {
  TmStr routine;
  const char *roles;
  bool is_double;
  TmSpan name, whole;
  TmPhrase items[MOST_ARGUMENTS];
  const char *texts[MOST_ARGUMENTS];
} Call;

static bool is_transposed(const char *flag) { return tm_str_in(tm_str(flag), "'t' 'T' 'c' 'C'"); }

static void write_cublas(TmLint *lint, const Call *call, TmFix *fix) {
  TmEditor editor = tm_editor(lint, fix);
  tm_edit_replace(editor, call->name,
                  TM_TEXT(lint, "TORCH_CUDABLAS_CHECK(cublas%c%.*s", call->is_double ? 'D' : 'S',
                          TM_FMT(call->routine)));
  for (size_t i = 0; call->roles[i]; i++) {
    TmSpan span = tm_phrase_span(call->items[i]);
    if (call->roles[i] == 's')
      tm_edit_replace(editor, span, "at::cuda::getCurrentCUDABlasHandle()");
    else if (call->roles[i] == 't')
      tm_edit_replace(editor, span, is_transposed(call->texts[i]) ? "CUBLAS_OP_T" : "CUBLAS_OP_N");
    else if (call->roles[i] == 'f') // the temporary lasts until the call returns
      tm_edit_replace(editor, span,
                      TM_TEXT(lint, "&static_cast<const %s &>(%s)",
                              call->is_double ? "double" : "float", call->texts[i]));
  }
  tm_edit_replace(editor, (TmSpan){call->whole.end, call->whole.end}, ")");
  tm_withhold(fix, TM_FIX_UNSAFE,
              "TH corrected a wrong leading dimension of a matrix with one row or column, and "
              "cuBLAS refuses it");
}

static const char *view(TmLint *lint, const Call *call, const char *data, const char *sizes,
                        const char *strides) {
  return TM_TEXT(lint, "at::from_blob(%s, {%s}, {%s}, at::k%s)", data, sizes, strides,
                 call->is_double ? "Double" : "Float");
}

// The pointer and the leading dimension are the arguments from `at` on. `flag` may be empty.
static const char *matrix(TmLint *lint, const Call *call, size_t at, const char *rows,
                          const char *columns, const char *flag) {
  return view(lint, call, call->texts[at], TM_TEXT(lint, "%s, %s", rows, columns),
              TM_TEXT(lint, is_transposed(flag) ? "%s, 1" : "1, %s", call->texts[at + 1]));
}

static const char *vector(TmLint *lint, const Call *call, size_t at, const char *size) {
  return view(lint, call, call->texts[at], size, call->texts[at + 1]);
}

static const char *aten_form(TmLint *lint, const Call *call) {
  const char *const *text = call->texts;
  if (tm_str_is(call->routine, "gemm"))
    return TM_TEXT(lint, "%s.addmm_(%s, %s, %s, %s)", matrix(lint, call, 11, text[2], text[3], ""),
                   matrix(lint, call, 6, text[2], text[4], text[0]),
                   matrix(lint, call, 8, text[4], text[3], text[1]), text[10], text[5]);
  if (tm_str_is(call->routine, "ger"))
    return TM_TEXT(lint, "%s.addr_(%s, %s, 1, %s)", matrix(lint, call, 7, text[0], text[1], ""),
                   vector(lint, call, 3, text[0]), vector(lint, call, 5, text[1]), text[2]);
  // Unlike those of `gemm`, these sizes are from before the transposition.
  const char *rows = text[1 + is_transposed(text[0])], *columns = text[2 - is_transposed(text[0])];
  return TM_TEXT(lint, "%s.addmv_(%s, %s, %s, %s)", vector(lint, call, 9, rows),
                 matrix(lint, call, 4, rows, columns, text[0]), vector(lint, call, 6, columns),
                 text[8], text[3]);
}

static void write_aten(TmLint *lint, const Call *call, TmFix *fix) {
  TmEditor editor = tm_editor(lint, fix);
  tm_edit_replace(editor, call->whole, aten_form(lint, call));
  tm_withhold(fix, TM_FIX_UNSAFE, "sizes are computed twice, and sums may be rounded differently");
  if (*tm_comments_within(editor, call->whole, call->whole.start))
    tm_withhold(fix, TM_FIX_NONE, "a comment lies between the arguments");
}

// Returns why the call cannot be ported, or NULL.
static const char *read_arguments(TmLint *lint, const TmToken *open, Call *call) {
  if (tm_item_count(lint->unit, open) != strlen(call->roles) ||
      tm_has_directive(lint->unit, call->whole))
    return "its arguments cannot be counted here";
  for (size_t i = 0; call->roles[i]; i++) {
    call->items[i] = tm_item(lint->unit, open, i);
    TmStr text = tm_phrase_text(lint->unit, call->items[i]);
    call->texts[i] = tm_copy(&lint->report->arena, text);
    if (!text.len) return "an argument is missing";
    if (call->roles[i] == 't' && !is_transposed(call->texts[i]) && !tm_str_in(text, "'n' 'N'"))
      return "it is not known here which matrices are transposed";
  }
  return tm_token_among(tm_token_skip(open), ",:)") || tm_token_among(open - 2, ",:(") ||
                 tm_token_is(lint->unit->outline->source, open - 2, "return")
             ? "the call is not a statement of its own"
             : NULL;
}

void tm_port_th_blas(TmLint *lint, const TmToken *word, TmFix *fix) {
  TmStr name = tm_token_text(lint->unit->outline->source, word);
  bool is_cuda = tm_str_starts(name, "THCudaBlas_S") || tm_str_starts(name, "THCudaBlas_D");
  if ((!is_cuda && !tm_str_starts(name, "THFloatBlas_") && !tm_str_starts(name, "THDoubleBlas_")) ||
      word[1].symbol != '(' || word[1].partner <= 0 || tm_is_declarator(lint->unit, word))
    return;
  Call call = {.routine = tm_str_from(tm_str_last_part(name, "_"), is_cuda),
               .is_double = tm_str_has(name, "D"),
               .name = word->span,
               .whole = {word->span.start, word[1 + word[1].partner].span.end}};
  for (size_t i = 0; i < TM_COUNT(routines); i++)
    if (tm_str_is(call.routine, routines[i].name)) call.roles = routines[i].roles + !is_cuda;
  if (!call.roles || (!is_cuda && tm_str_ends(name, "Batched"))) return;
  const char *obstacle = read_arguments(lint, word + 1, &call),
             *header = is_cuda ? "ATen/cuda/CUDAContext.h" : "ATen/ATen.h";
  if (obstacle) {
    tm_withhold(fix, TM_FIX_NONE, obstacle);
    return;
  }
  (is_cuda ? write_cublas : write_aten)(lint, &call, fix);
  if (!tm_will_be_included(lint, header, word->span.start))
    tm_edit_add_include(tm_editor(lint, fix), header, word->span.start);
}

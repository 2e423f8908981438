// Changes that can run and agree on every generated input, and still matter elsewhere.
#include "verifier/program/changes.h"

enum { LARGEST_SIZE_TRIED = 8192 };

const char tm_may_be_inactive[] = "it stands in an #if arm that may be inactive";
static const char concurrent[] = "threads run one at a time here, so races do not show",
                  gpus[] = "streams and further GPUs are not modelled",
                  large[] = "it is a number beyond the sizes tried",
                  unrun[] = "it is code that is not run here",
                  attribute[] = "attributes and linkage do not show in results";

static const struct {
  const char *words, *parts; // whole identifiers, and parts of them in any case
  const char *why;
} names[] = {
    {"detach detach_ detach_copy variable_data tensor_data InferenceMode",
     "nograd gradmode autograd requires_grad set_grad", "gradients are not computed"},
    {"volatile parallel_for parallel_reduce thread async __syncwarp",
     "atomic mutex lock_guard unique_lock scoped_lock __syncthreads __threadfence", concurrent},
    {"kCUDA cudaSetDevice set_device get_device current_device pin_memory pinned_memory",
     "cudaguard deviceguard cudastream cudaevent synchronize", gpus},
    {"thrust stable_sort sort_by_key stable_sort_by_key", "cublas curand",
     "CUDA's libraries are emulated with other algorithms"},
    {"has_names is_meta kMeta kHIP kXPU", "complex quantized float8",
     "no such tensor is among the inputs"},
    {"static thread_local", "", "it decides what is kept between calls"},
    {"inline extern noexcept virtual explicit alignas TORCH_API C10_API C10_EXPORT", "", attribute},
    {"TORCH_CHECK_INDEX TORCH_CHECK_VALUE TORCH_CHECK_TYPE TORCH_CHECK_NOT_IMPLEMENTED "
     "AT_INDEX_ERROR C10_THROW_ERROR",
     "", "the kinds of PyTorch's errors are not told apart"},
    {"getenv", "", "the environment is not varied"},
};

static bool is_narrow_type(const TmSource *source, const TmToken *token) {
  bool names_dtype =
      token[-1].symbol == '<' &&
      tm_token_in(source, token - 2,
                  "dtype data data_ptr mutable_data const_data_ptr mutable_data_ptr");
  return !names_dtype &&
         tm_token_in(
             source, token,
             "float int short unsigned int16_t uint16_t int32_t uint32_t packed_accessor32");
}

static const char *doubt_about_word(const TmSource *source, const TmToken *token,
                                    bool has_one_device) {
  TmStr text = tm_token_text(source, token);
  for (size_t i = 0; i < TM_COUNT(names); i++)
    if (tm_str_in(text, names[i].words) || tm_str_hints(text, names[i].parts)) return names[i].why;
  if (tm_str_starts(text, "__") && !tm_str_is(text, "__VA_ARGS__"))
    return "the compiler's and the GPU's built-ins are not all modelled";
  if (tm_str_is(text, "numeric_limits") ||
      (tm_str_is_capitals(text) && tm_str_hints(text, "_max _min _epsilon")))
    return large;
  if (is_narrow_type(source, token))
    return "the sizes tried are too small to overflow a narrow type";
  if (has_one_device && tm_str_in(text, "options device cpu cuda kCPU is_cpu"))
    return "only one device was tried";
  return NULL;
}

// A literal, or the name of one of the file's constants.
static bool is_value(const TmListing *listing, const TmPiece *piece) {
  const TmToken *token = piece->token;
  if (token->kind == TM_TOKEN_NUMBER || tm_str_in(piece->text, "true false")) return true;
  if (token->kind != TM_TOKEN_WORD || token[1].symbol == '(') return false;
  TM_EACH(other, listing->pieces)
    if (other->anchor.role >= TM_IN_DEFINITION && other->anchor.name == other->token &&
        tm_str_equal(other->text, piece->text))
      return other->token[1 + (other->token[1].symbol == '=')].kind == TM_TOKEN_NUMBER;
  return false;
}

static bool has_edited_name(const TmListing *listing, const TmPiece *piece, int step) {
  for (; piece >= listing->pieces && piece <= &arrlast(listing->pieces) && piece->token &&
         piece->token->kind && piece->token->symbol != ';';
       piece += step)
    if (piece->edited && piece->token->kind == TM_TOKEN_WORD && !is_value(listing, piece))
      return true;
  return false;
}

// A new name may be another spelling of the old one. A new number, operator or string is not, so if
// the results agree, the inputs have missed its effect.
static const char *doubt_about_value(const TmListing *listing, const TmPiece *piece) {
  const TmToken *token = piece->token;
  bool is_operator = tm_token_among(token, "+-*/%<>!&|^~") || token->symbol == TM_SYMBOL_OPERATOR;
  if (token->kind == TM_TOKEN_NUMBER &&
      (strtod(piece->text.at, NULL) > LARGEST_SIZE_TRIED || tm_str_has(piece->text, "'") ||
       (token[-1].symbol == '<' && token[-2].symbol == '<')))
    return large;
  if (token->kind == TM_TOKEN_STRING || piece->is_other_value ||
      ((is_operator || is_value(listing, piece)) && !piece->is_respelled &&
       !has_edited_name(listing, piece, -1) && !has_edited_name(listing, piece, 1)))
    return "no input showed what the new value or operator does";
  return NULL;
}

// Looks back through the statement, and out of the brackets that the token stands in.
static const char *doubt_about_place(const TmSource *source, const TmToken *token) {
  int commas = 0;
  bool launched = false;
  for (const TmToken *at = token; at->kind && (at == token || !tm_token_among(at, ";{}")); at--) {
    bool encloses = at->partner > 0;
    if (at < token && at->partner < 0) at += at->partner;
    commas = encloses && at < token ? 0 : commas + (at->symbol == ',');
    launched |= tm_is_triple(at, '>');
    if (tm_is_triple(at, '<') && !launched && commas >= 2) return gpus;
    if (encloses &&
        ((at->symbol == '[' && at[1].symbol == '[') ||
         tm_token_in(source, at - 1, "__attribute__ __launch_bounds__ alignas noexcept")))
      return attribute;
    if (encloses && tm_token_is(source, at - 1, "catch"))
      return "not every kind of error is raised";
    if (tm_token_in(source, at, "VLOG _Pragma asm __asm__ TORCH_INTERNAL_ASSERT_DEBUG_ONLY") ||
        tm_str_starts(tm_token_text(source, at), "DCHECK") ||
        (tm_token_in(source, at, "LOG LOG_IF") && at[1].kind &&
         tm_token_is(source, at + 2, "INFO")))
      return unrun;
  }
  return NULL;
}

// It only goes into ATen's own messages or its log of usage, which are not compared.
static bool is_label_for_aten(const TmSource *source, const TmToken *token) {
  if (token->kind != TM_TOKEN_STRING && token->kind != TM_TOKEN_NUMBER) return false;
  if (token[-1].symbol == '(' && tm_token_is(source, token - 2, "C10_LOG_API_USAGE_ONCE"))
    return true;
  if (token[-1].symbol == '=')
    return token[-2].kind && tm_token_is(source, token - 3, "CheckedFrom");
  const TmToken *at = tm_enclosing_bracket(token);
  while (at && at[-1].kind == TM_TOKEN_WORD && at[-2].symbol == ',' && at[-3].partner < 0)
    at += at[-3].partner - 3;
  return at && at[-1].kind && tm_token_is(source, at - 2, "TensorArg");
}

// Such a check must be seen to fail, and its words are then compared.
static bool is_message_of_stable_check(const TmSource *source, const TmToken *token) {
  const TmToken *open = token->kind == TM_TOKEN_STRING &&
                                (token[-1].symbol == ',' || token[-1].kind == TM_TOKEN_STRING)
                            ? tm_enclosing_bracket(token)
                            : NULL;
  return open && tm_token_is(source, open - 1, "STD_TORCH_CHECK");
}

// As in `"aten::mul", "Tensor"`. A call with another operator's name would not agree.
static bool names_an_operator(const TmSource *source, const TmToken *token) {
  if (token->kind != TM_TOKEN_STRING) return false;
  if (token[-1].symbol == ',' && token[-2].kind == TM_TOKEN_STRING) token -= 2;
  return tm_str_starts(tm_token_text(source, token), "\"aten::");
}

// Options have it unless they were told otherwise, which is doubted in its turn.
static bool states_default_option(const TmSource *source, const TmToken *token) {
  return tm_token_is(source, token, "requires_grad") && token[1].symbol == '(' &&
         tm_token_is(source, token + 2, "false") && token[3].symbol == ')';
}

const char *tm_blind_spot(const TmListing *listing, const TmPiece *piece, bool has_one_device) {
  const TmSource *source = listing->file->source;
  const TmProbePoint *anchor = &piece->anchor;
  if (!piece->token || !piece->token->kind) return NULL;
  if (listing->is_in_port && tm_str_starts(piece->text, "TORCH_CHECK_")) return NULL;
  if (listing->is_in_port && states_default_option(source, piece->token)) return NULL;
  if (listing->is_ported && is_message_of_stable_check(source, piece->token)) return NULL;
  if (is_label_for_aten(source, piece->token) || names_an_operator(source, piece->token))
    return NULL;
  // Nothing can have counted on how a new function is declared.
  if (anchor->role == TM_IN_HEAD && anchor->name && tm_piece_of(listing, anchor->name)->edited)
    return NULL;
  const char *doubt = doubt_about_place(source, piece->token);
  if (!doubt && piece->token->kind == TM_TOKEN_WORD)
    doubt = doubt_about_word(source, piece->token, has_one_device);
  return doubt ? doubt : doubt_about_value(listing, piece);
}

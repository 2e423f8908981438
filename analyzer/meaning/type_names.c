// Reads the spelling of a C++ type or a Python annotation.
#include "analyzer/meaning/bare_types.h"
#include "analyzer/meaning/names.h"
#include "analyzer/meaning/types.h"

enum { DEEPEST_TYPE = 6 };

// Without `proof`, a bare `Tensor` is taken for ATen's unless its own file says otherwise.
static TmType named(TmLibrary *proof, const TmUnit *unit, TmStr spelling, int depth);

static TmStr trim(TmStr text) {
  while (text.len && strchr(" \"':", text.at[0])) text = tm_str_from(text, 1);
  while (text.len && strchr(" \"'&", text.at[text.len - 1])) text.len--;
  return tm_str_starts(text, "const ") ? trim(tm_str_from(text, 6)) : text;
}

static TmType tensor_named(TmLibrary *proof, const TmUnit *unit, TmStr head) {
  const TmOutline *outline = unit->outline;
  if (outline->language == TM_PYTHON) {
    TmStr first, rest = head;
    tm_str_split(&rest, '.', &first);
    const TmAlias *alias = tm_alias_at(outline, first, unit->end[-1].span.start);
    return !alias || tm_str_starts(tm_str(alias->target), "torch") ? TM_TYPE_TENSOR : TM_TYPE_OTHER;
  }
  if (tm_str_has(head, "::"))
    return tm_str_starts(head, "caffe2::") ? TM_TYPE_CAFFE2_TENSOR
           : tm_is_atens_space(head)       ? TM_TYPE_TENSOR
                                           : TM_TYPE_OTHER;
  if (tm_str_starts(tm_str(unit->space), "caffe2")) return TM_TYPE_CAFFE2_TENSOR;
  if (tm_has_star(outline, "caffe2", unit->end[-1].span.start)) return TM_TYPE_CAFFE2_TENSOR;
  TmMeanings meanings = tm_meanings_of(proof, unit, head);
  if (meanings.is_another) return meanings.is_atens ? TM_TYPE_UNKNOWN : TM_TYPE_OTHER;
  return meanings.is_atens || !proof ? TM_TYPE_TENSOR : TM_TYPE_UNKNOWN;
}

static TmType holder_of(TmType held, TmLanguage language) {
  if (held == TM_TYPE_TENSOR) return language == TM_PYTHON ? held : TM_TYPE_TENSOR_HOLDER;
  return held == TM_TYPE_INTEGER || held == TM_TYPE_NUMBER ? TM_TYPE_OTHER : held;
}

static TmType list_of(TmLibrary *proof, const TmUnit *unit, TmStr element, int depth) {
  TmStr first = element;
  tm_str_split(&element, ',', &first);
  if (tm_str_in(trim(first), "int64_t std::int64_t long TIndex")) return TM_TYPE_INT64_LIST;
  TmType type = named(proof, unit, first, depth);
  return type == TM_TYPE_TENSOR                              ? TM_TYPE_TENSOR_LIST
         : type == TM_TYPE_INTEGER || type == TM_TYPE_NUMBER ? TM_TYPE_NUMBER_LIST
                                                             : TM_TYPE_UNKNOWN;
}

static const struct {
  const char *names;
  TmType type;
} plain_types[] = {
    {"TensorList ITensorListRef variable_list tensor_list", TM_TYPE_TENSOR_LIST},
    {"TensorCPU TensorCUDA", TM_TYPE_CAFFE2_TENSOR},
    {"TensorOptions", TM_TYPE_OPTIONS},
    {"ScalarType Dtype TypeMeta Device DeviceType Layout dtype device layout", TM_TYPE_OPTION},
    {"MemoryFormat memory_format", TM_TYPE_FORMAT},
    {"Generator", TM_TYPE_GENERATOR},
    {"int long short char bool unsigned int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t "
     "TIndex ptrdiff_t ssize_t",
     TM_TYPE_INTEGER},
    {"size_t uint64_t float double Scalar", TM_TYPE_NUMBER},
    {"IntList IntArrayRef DimVector", TM_TYPE_INT64_LIST},
    {"auto decltype $ Any object", TM_TYPE_UNKNOWN},
};

static TmType named(TmLibrary *proof, const TmUnit *unit, TmStr spelling, int depth) {
  spelling = trim(spelling);
  if (!spelling.len || !depth) return TM_TYPE_UNKNOWN;
  TmLanguage language = unit->outline->language;
  if (tm_str_ends(spelling, "*"))
    return holder_of(named(proof, unit, (TmStr){spelling.at, spelling.len - 1}, depth - 1),
                     language);
  TmStr head = {spelling.at, 0}, inner = {0};
  while (head.len < spelling.len && !strchr("<[(|", spelling.at[head.len])) head.len++;
  if (head.len + 2 <= spelling.len && spelling.at[head.len] != '|')
    inner = (TmStr){spelling.at + head.len + 1, spelling.len - head.len - 2};
  head = trim(head);
  TmStr name = tm_str_last_part(head, ":. ");

  if (tm_str_in(name, "optional Optional MaybeOwned shared_ptr unique_ptr"))
    return holder_of(named(proof, unit, inner, depth - 1), language);
  if (tm_str_in(name, "vector array ArrayRef SmallVector List list Sequence Tuple tuple Iterable"))
    return list_of(proof, unit, inner, depth - 1);
  if (tm_str_starts(head, "unsigned long") || tm_str_starts(head, "long unsigned"))
    return TM_TYPE_NUMBER;
  const TmAlias *alias =
      language == TM_CPP ? tm_alias_at(unit->outline, head, unit->end[-1].span.start) : NULL;
  bool is_tensor = tm_str_in(
      name, "Tensor Variable Parameter SparseTensor FloatTensor LongTensor IntTensor BoolTensor");
  if (language == TM_CPP && (alias || is_tensor) && tm_is_template_parameter(unit, head))
    return TM_TYPE_UNKNOWN;
  if (alias && !tm_str_equal(tm_str(alias->target), head)) {
    TmType type = named(proof, unit, tm_str(alias->target), depth - 1);
    // The alias may belong to a namespace or a class that has ended.
    return proof && type == TM_TYPE_TENSOR && tm_meanings_of(proof, unit, head).is_another
               ? TM_TYPE_UNKNOWN
               : type;
  }
  if (is_tensor)
    return inner.len && language == TM_CPP ? TM_TYPE_OTHER : tensor_named(proof, unit, head);
  for (size_t i = 0; i < TM_COUNT(plain_types); i++)
    if (tm_str_in(name, plain_types[i].names)) return plain_types[i].type;
  // These may be template parameters, typedefs or type variables.
  bool is_placeholder = name.len <= 2 || tm_str_is_capitals(name) ||
                        tm_str_hints(name, "type _t tensor") || tm_str_in(name, "Union Index");
  return is_placeholder && !inner.len ? TM_TYPE_UNKNOWN
         : tm_str_is(name, "Union")   ? TM_TYPE_UNKNOWN
                                      : TM_TYPE_OTHER;
}

TmType tm_proven_type_named(TmLibrary *proof, const TmUnit *unit, TmStr spelling, bool is_pointer) {
  TmType type = named(proof, unit, spelling, DEEPEST_TYPE);
  return is_pointer ? holder_of(type, unit->outline->language) : type;
}

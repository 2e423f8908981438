// Puts the generated header in the place of ATen's.
#include "rewriters/includes.h"

#include "base/files.h"
#include "base/paths.h"
#include "porter/porter.h"

bool tm_is_aten_include(const TmSource *source, TmSpan include) {
  TmStr rest = tm_source_text(source, tm_header_span(include)), top;
  return tm_str_split(&rest, '/', &top) && tm_str_in(top, "ATen c10 torch TH THC") && rest.len &&
         !tm_str_starts(rest, "csrc/stable/") && !tm_str_starts(rest, "headeronly/") &&
         !tm_str_starts(rest, "csrc/inductor/aoti_torch/");
}

const char *tm_way_to_header(const TmPorter *porter, const TmPortFile *file) {
  TmArena *arena = porter->arena;
  const char *way = TM_PORT_HEADER, *top = tm_parent(arena, porter->header_path);
  for (const char *folder = tm_parent(arena, file->real_path); strlen(folder) > strlen(top);
       folder = tm_parent(arena, folder))
    way = tm_format(arena, "../%s", way);
  return way;
}

// Whether one of the words stands in the file, other than as a member or after `::`.
static bool uses(const TmOutline *outline, const char *words, char follower) {
  const TmToken *runs[] = {outline->tokens.code, outline->tokens.macros};
  for (size_t i = 0; i < TM_COUNT(runs); i++)
    TM_EACH(token, runs[i])
      if (tm_token_in(outline->source, token, words) &&
          (!follower || token[1].symbol == follower) && token[-1].symbol != '.' &&
          token[-1].symbol != TM_SYMBOL_SCOPE)
        return true;
  return false;
}

static bool binds_python(const TmOutline *outline) {
  return uses(outline, "PYBIND11_MODULE pybind11 PyObject", 0) ||
         uses(outline, "py", TM_SYMBOL_SCOPE);
}

static const char *own_include(TmPlaceInPort at) {
  return TM_SAY(at, "#include \"%s\"", tm_way_to_header(at.porter, at.file));
}

static const char *line_for(TmPlaceInPort at, const char *header, uint32_t offset) {
  return tm_is_included(at.unit->outline, header, offset) ? ""
                                                          : TM_SAY(at, "#include <%s>\n", header);
}

// nvcc includes the CUDA runtime by itself.
static bool calls_cuda_from_cpp(const TmPorter *porter) {
  TM_EACH(file, porter->files) {
    const char *text = file->source->text;
    while (!tm_port_file_is(file, "cu cuh") && (text = strstr(text, "cuda")))
      if (text += strlen("cuda"), *text >= 'A' && *text <= 'Z') return true;
  }
  return false;
}

static bool is_mentioned(const TmPorter *porter, const char *parts) {
  TM_EACH(file, porter->files)
    if (tm_str_hints(tm_source_all(file->source), parts)) return true;
  return false;
}

// Without <math.h>, a plain `sqrt` of a float is computed in double, and a plain `abs` in int. So
// it must come exactly where it came before.
static const char *math_brought_by(TmPlaceInPort at, TmSpan include) {
  TmStr name = tm_source_text(at.file->source, include);
  const char *line = line_for(at, "math.h", include.start);
  if (tm_port_file_is(at.file, "cu") || binds_python(at.unit->outline)) return "";
  if (*line && tm_str_has(name, "torch/torch.h"))
    return TM_SAY(at, "#ifdef TORCH_API_INCLUDE_EXTENSION_H\n%s#endif\n", line);
  if (tm_str_hints(name, "extension.h python pybind cudacontext cuda/exceptions")) return line;
  return tm_str_has(name, "c10/cuda/") && is_mentioned(at.porter, "abs(")
             ? line_for(at, "stdlib.h", include.start)
             : "";
}

// What one of ATen's headers brought along, other than for the generated header to include.
static const char *brought_by(TmPlaceInPort at, TmSpan include) {
  TmStr name = tm_source_text(at.file->source, include);
  bool is_cuda_file = tm_port_file_is(at.file, "cu cuh");
  if (tm_str_hints(name, "atomic applyutils") && is_mentioned(at.porter, "atomicadd gpuatomic")) {
    if (at.porter->header_release >= 214) return "#include <torch/headeronly/cuda/Atomic.h>\n";
    tm_want_part(at.porter, "atomics");
    return TM_SAY(at, "#define STABLE_ATEN_WITH_ATOMICS\n%s\n", own_include(at));
  }
  const char *math = math_brought_by(at, include);
  if (tm_str_has(name, "CUDAContext") && tm_source_has(at.file->source, "cublas"))
    return line_for(at, "cublas_v2.h", include.start);
  if (tm_str_hints(name, "cuda thc") && !is_cuda_file && calls_cuda_from_cpp(at.porter))
    return TM_SAY(at, "%s%s", math, line_for(at, "cuda_runtime.h", include.start));
  return math;
}

// For the types in the functions that a module may bind.
static void want_casters(TmPlaceInPort at) {
  tm_want_part(at.porter, "python");
  TM_EACH(function, at.file->references)
    for (size_t i = 0; !*function->scope && i <= json_array_size(function->parameters); i++) {
      TmStr type = i ? tm_parameter_type(function, i - 1) : tm_str(function->result);
      if (tm_str_has(type, "c10::ArrayRef<long>")) tm_want_part(at.porter, "python_lists");
      if (tm_str_has(type, "c10::ScalarType")) tm_want_part(at.porter, "python_dtypes");
    }
}

static TmSpan directive_of(const TmSource *source, TmSpan include) {
  return (TmSpan){(const char *)memrchr(source->text, '#', include.start) - source->text,
                  include.end};
}

void tm_port_includes(TmPlaceInPort at) {
  const TmOutline *outline = at.unit->outline;
  const TmSource *source = at.file->source;
  // The generated header has its caster only after pybind11's own.
  const char *own = own_include(at);
  bool binds = binds_python(outline);
  if (binds) own = TM_SAY(at, "#include <pybind11/pybind11.h>\n%s", own);
  if (binds) want_casters(at);
  const char *served = NULL, *added = "";
  TM_EACH(include, outline->tokens.includes) {
    if (!tm_is_aten_include(source, *include)) continue;
    const char *lines = brought_by(at, *include);
    if (strstr(added, lines)) lines = "";
    added = TM_SAY(at, "%s%s", added, lines);
    TmSpan directive = directive_of(source, *include),
           line = tm_source_line(source, include->start);
    if (!served || !tm_is_included(outline, served, include->start)) {
      served = tm_copy(at.porter->arena, tm_source_text(source, tm_header_span(*include)));
      if (!strstr(lines, own)) lines = TM_SAY(at, "%s%s\n", lines, own);
    }
    if (*lines) {
      tm_respell(at, directive, TM_SAY(at, "%.*s", (int)strlen(lines) - 1, lines));
    } else {
      bool ends_line = line.end == directive.end && line.end < source->size;
      if (ends_line)
        directive = (TmSpan){line.start, line.end + 1 + (source->text[line.end] == '\r')};
      tm_respell(at, directive, "");
    }
  }
  TM_EACH(include, outline->tokens.includes) {
    const char *name = tm_copy(at.porter->arena, tm_source_text(source, tm_header_span(*include)));
    if (served || !binds || !tm_is_included(outline, name, source->size)) continue;
    served = name;
    TmSpan directive = directive_of(source, *include);
    tm_respell(at, directive, TM_SAY(at, "%s\n%s", own, tm_ported_text(at, directive)));
  }
}

// It errs towards a write, and heeds no order, except that `x = x.clone();` in a function's
// outermost block begins a new variable.
#include "analyzer/clang/effects.h"

enum { CHANGED = TM_WRITTEN | TM_ESCAPED, ALIASED = CHANGED | TM_RETURNED, THIS = -1 };

typedef struct {
  json_int_t from;
  int marks;
  json_int_t guard;
} Link;

static Link mark(int marks) { return (Link){TM_NODE_WITH_EVERY_MARK, .marks = marks}; }

static void add_link(TmEffects *effects, Link link, json_int_t to) {
  json_array_append_new(effects->links,
                        json_pack("[I,I,i,I]", link.from, to, link.marks, link.guard));
}

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData list) {
  (void)parent;
  if (cursor.kind >= CXCursor_FirstExpr && cursor.kind <= CXCursor_LastStmt)
    arrput(*(CXCursor **)list, cursor);
  return CXChildVisit_Continue;
}

// An invalid cursor if there are too few.
static CXCursor operand(TmLibclang *lib, CXCursor cursor, ptrdiff_t position) {
  CXCursor *all = NULL, found = {.kind = CXCursor_InvalidCode};
  if (cursor.kind != CXCursor_InvalidCode) lib->visitChildren(cursor, collect, &all);
  if (position < arrlen(all)) found = all[position];
  arrfree(all);
  return found;
}

// Clang does not tell the end of a temporary's life from the reading of a value.
static CXCursor unwrapped(TmLibclang *lib, CXCursor cursor) {
  return cursor.kind == CXCursor_UnexposedExpr ? operand(lib, cursor, 0) : cursor;
}

static CXType type_of(TmLibclang *lib, CXCursor cursor) {
  return lib->getCanonicalType(lib->getCursorType(cursor));
}

static TmStr text_of(TmLibclang *lib, CXString string) {
  return tm_str(tm_libclang_string(lib, string));
}

static enum CXVisitorResult collect_field(CXCursor field, CXClientData list) {
  arrput(*(CXCursor **)list, field);
  return CXVisit_Continue;
}

// Whether a value of this type can lead to a tensor's memory.
static bool can_point(TmLibclang *lib, CXType type) {
  type = lib->getCanonicalType(type);
  if (type.kind == CXType_ConstantArray) return can_point(lib, lib->getElementType(type));
  if (type.kind != CXType_Record)
    return type.kind > CXType_LastBuiltin && type.kind != CXType_Enum && type.kind != CXType_Vector;
  if (tm_str_in(tm_str_last_part(text_of(lib, lib->getTypeSpelling(type)), " "),
                "c10::ArrayRef<long> c10::Scalar std::vector<long> std::vector<int> "
                "std::vector<float> std::vector<double> std::basic_string<char>"))
    return false;
  CXCursor *fields = NULL;
  lib->Type_visitFields(type, collect_field, &fields);
  bool can = !fields && !lib->isPODType(type); // its bases may
  TM_EACH(field, fields) can = can || can_point(lib, lib->getCursorType(*field));
  arrfree(fields);
  return can;
}

static bool points(TmLibclang *lib, CXCursor cursor) {
  return can_point(lib, lib->getCursorType(cursor));
}

static json_int_t parameter_node(TmLibclang *lib, CXCursor function, int position) {
  return tm_effect_node(text_of(lib, lib->getCursorUSR(function)), position);
}

static TmAnswer *version_of(TmEffects *effects, CXCursor variable) {
  return tm_memo(effects->versions, "", NULL,
                 text_of(effects->lib, effects->lib->getCursorUSR(variable)));
}

json_int_t tm_variable_node(TmEffects *effects, CXCursor variable) {
  TmLibclang *lib = effects->lib;
  const char *version = version_of(effects, variable)->found;
  if (version) return tm_effect_node(tm_str(version), 0);
  CXCursor function = lib->getCursorSemanticParent(variable);
  for (int i = 0; i < lib->Cursor_getNumArguments(function); i++)
    if (lib->equalCursors(lib->Cursor_getArgument(function, i), variable))
      return parameter_node(lib, function, i);
  return parameter_node(lib, variable, 0);
}

// A name for an expression, the same in every parse.
static const char *place_of(TmEffects *effects, CXCursor cursor) {
  TmLibclang *lib = effects->lib;
  unsigned offset;
  lib->getSpellingLocation(lib->getRangeEnd(lib->getCursorExtent(cursor)), NULL, NULL, NULL,
                           &offset);
  return tm_format(&lib->arena, "%.*s %u", TM_FMT(effects->function), offset);
}

static void link_to(TmEffects *effects, Link link, CXCursor value) {
  TmLibclang *lib = effects->lib;
  bool is_pointer = points(lib, value);
  CXCursor named = lib->getCursorReferenced(value), first = operand(lib, value, 0);
  switch (value.kind) {
  case CXCursor_InvalidCode: return;
  case CXCursor_CXXThisExpr:
    add_link(effects, link, tm_effect_node(effects->function, THIS));
    return;
  case CXCursor_CallExpr:
    if (is_pointer || can_point(lib, lib->getCursorResultType(named)))
      add_link(effects, link, tm_effect_node(tm_str(place_of(effects, value)), 0));
    return;
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr:
    if (lib->Cursor_getNumArguments(named) >= 0) {
      if (value.kind == CXCursor_DeclRefExpr) return;
    } else if (points(lib, named)) {
      json_int_t node = tm_variable_node(effects, named);
      add_link(effects, link, node);
      // A caller may write through it, and is not known here.
      if (named.kind == CXCursor_FieldDecl || lib->getCursorLinkage(named) > CXLinkage_NoLinkage)
        add_link(effects, (Link){TM_NODE_WITH_EVERY_MARK, TM_ESCAPED, node}, node);
    } else if (named.kind != CXCursor_FieldDecl ||
               points(lib, lib->getCursorSemanticParent(named))) {
      return;
    }
    if (value.kind == CXCursor_MemberRefExpr && first.kind == CXCursor_InvalidCode)
      add_link(effects, link, tm_effect_node(effects->function, THIS));
    break;
  case CXCursor_UnexposedExpr:
  case CXCursor_BinaryOperator:
  case CXCursor_UnaryExpr:
    if (!is_pointer) return;
    break;
  case CXCursor_CStyleCastExpr:
  case CXCursor_CXXReinterpretCastExpr:
  case CXCursor_CXXFunctionalCastExpr:
    if (!is_pointer && points(lib, first)) return;
    break;
  default: break;
  }
  CXCursor *operands = NULL;
  lib->visitChildren(value, collect, &operands);
  TM_EACH(each, operands) link_to(effects, link, *each);
  arrfree(operands);
}

// `place` comes to hold `value`, or to have it among its elements.
static void store(TmEffects *effects, CXCursor place, CXCursor value) {
  TmLibclang *lib = effects->lib;
  CXCursor root = place;
  while (root.kind != CXCursor_DeclRefExpr && root.kind != CXCursor_InvalidCode &&
         (root.kind != CXCursor_MemberRefExpr ||
          lib->getCursorReferenced(root).kind != CXCursor_FieldDecl))
    root = operand(lib, root, 0);
  CXCursor variable = lib->getCursorReferenced(root);
  enum CXTypeKind kind = type_of(lib, variable).kind;
  bool is_local = kind == CXType_Record || kind == CXType_ConstantArray ||
                  (kind == CXType_Pointer && root.kind == place.kind);
  link_to(effects,
          is_local ? (Link){tm_variable_node(effects, variable), ALIASED, 0} : mark(TM_ESCAPED),
          value);
}

static void assign(TmEffects *effects, CXCursor place, CXCursor value) {
  if (points(effects->lib, place))
    store(effects, place, value);
  else
    link_to(effects, mark(TM_WRITTEN), place);
}

typedef struct {
  CXCursor function;
  TmStr name, library;
  json_int_t result;
} Call;

static bool takes_writable(TmLibclang *lib, CXType type) {
  return (type.kind == CXType_Pointer || type.kind == CXType_LValueReference) &&
         !lib->isConstQualifiedType(lib->getPointeeType(type));
}

static void pass_to_own(TmEffects *effects, const Call *call, int position, CXCursor value) {
  TmLibclang *lib = effects->lib;
  json_int_t parameter = parameter_node(lib, call->function, position);
  bool is_kept = call->function.kind == CXCursor_Constructor ||
                 (position == THIS && tm_str_is(call->name, "operator()"));
  link_to(effects, (Link){call->result, ALIASED, is_kept ? 0 : parameter}, value);
  link_to(effects, (Link){parameter, CHANGED, 0}, value);
  bool is_implicit = position == THIS || lib->CXXMethod_isDefaulted(call->function);
  if (!is_implicit || lib->getCursorDefinition(call->function).kind >= CXCursor_FirstRef)
    add_link(effects, mark(TM_CALLED), parameter);
}

static void pass_to_torch(TmEffects *effects, const Call *call, bool is_first, CXType type,
                          CXCursor value) {
  TmLibclang *lib = effects->lib;
  bool is_operator = tm_str_starts(call->name, "operator"),
       is_in_place = tm_str_ends(call->name, "_") || tm_str_ends(call->name, "_out") ||
                     (is_operator && tm_str_ends(call->name, "=") &&
                      !tm_str_in(tm_str_from(call->name, strlen("operator")), "== != <= >="));
  if ((is_first && is_in_place) ||
      (takes_writable(lib, type) && tm_str_hints(call->name, "_out atomic")))
    link_to(effects, mark(TM_WRITTEN), value);
  else if (takes_writable(lib, type) && call->function.kind != CXCursor_Constructor &&
           !tm_str_is(call->name, "from_blob"))
    link_to(effects, mark(TM_ESCAPED), value);
  if (!is_first || (call->function.kind == CXCursor_FunctionDecl && is_operator && !is_in_place))
    return;
  json_int_t name = is_in_place ? 0 : tm_effect_node(call->name, 0);
  add_link(effects, mark(TM_CALLED), name);
  link_to(effects, (Link){call->result, ALIASED, name}, value);
}

static void pass_to_other(TmEffects *effects, const Call *call, int position, CXType type,
                          CXCursor value) {
  TmLibclang *lib = effects->lib;
  link_to(effects, (Link){call->result, ALIASED, 0}, value);
  bool is_standard = tm_str_is(call->library, "std");
  CXType pointee = lib->getPointeeType(type);
  bool holds = can_point(lib, pointee.kind ? pointee : type);
  if (call->function.kind == CXCursor_Constructor ||
      (is_standard && (call->function.kind != CXCursor_FunctionDecl ||
                       (holds && type.kind != CXType_Pointer && !tm_str_is(call->name, "swap")))))
    return;
  bool is_output =
      tm_str_hints(call->name, "memcpy memmove memset atomic fill sort iota") && position == 0;
  if (holds || takes_writable(lib, type))
    link_to(effects, mark(is_output ? TM_WRITTEN : TM_ESCAPED), value);
}

static void note_call(TmEffects *effects, CXCursor cursor, const char *scope) {
  TmLibclang *lib = effects->lib;
  CXCursor function = lib->getCursorReferenced(cursor);
  Call call = {function, text_of(lib, lib->getCursorSpelling(function)),
               (TmStr){scope, scope ? strcspn(scope, ":") : 0},
               tm_effect_node(tm_str(place_of(effects, cursor)), 0)};
  int count = lib->Cursor_getNumArguments(cursor);
  bool is_method =
           function.kind == CXCursor_CXXMethod || function.kind == CXCursor_ConversionFunction,
       is_infix = is_method && count > lib->Cursor_getNumArguments(function) &&
                  tm_str_starts(call.name, "operator"),
       is_unknown = !scope || lib->CXXMethod_isVirtual(function) ||
                    (*scope && tm_str_is(call.name, "operator()"));
  CXCursor object = operand(lib, cursor, 0);
  is_method &= !lib->CXXMethod_isStatic(function);
  if (is_infix && tm_str_is(call.name, "operator=") &&
      lib->Type_getCXXRefQualifier(type_of(lib, function)) != CXRefQualifier_RValue) {
    assign(effects, object, lib->Cursor_getArgument(cursor, 1));
    return;
  }
  for (int i = is_method ? THIS : 0; i < count - is_infix; i++) {
    CXCursor value = i == THIS ? object : lib->Cursor_getArgument(cursor, i + is_infix);
    CXType type = type_of(lib, lib->Cursor_getArgument(function, i));
    if (is_unknown) {
      link_to(effects, mark(TM_ESCAPED), value);
    } else if (!*scope) {
      pass_to_own(effects, &call, i, value);
    } else if (tm_str_in(call.library, "at c10 torch")) {
      pass_to_torch(effects, &call, i == (is_method ? THIS : 0), type, value);
    } else {
      pass_to_other(effects, &call, i, i == THIS ? type_of(lib, operand(lib, object, 0)) : type,
                    value);
      if (is_method && i != THIS && !lib->CXXMethod_isConst(function))
        store(effects, object, value);
    }
  }
}

static void end_statement(TmEffects *effects) {
  TmLibclang *lib = effects->lib;
  CXCursor call = unwrapped(lib, effects->statement), place = operand(lib, call, 0);
  if (call.kind != CXCursor_CallExpr || place.kind != CXCursor_DeclRefExpr) return;
  CXCursor variable = lib->getCursorReferenced(place);
  if (!tm_str_is(text_of(lib, lib->getCursorSpelling(call)), "operator=") ||
      type_of(lib, variable).kind != CXType_Record ||
      lib->getCursorLinkage(variable) > CXLinkage_NoLinkage)
    return;
  const char *version = tm_format(&lib->arena, "%s=", place_of(effects, call));
  link_to(effects, (Link){tm_effect_node(tm_str(version), 0), ALIASED, 0},
          lib->Cursor_getArgument(call, 1));
  version_of(effects, variable)->found = version;
}

void tm_note_effects(TmEffects *effects, CXCursor cursor, CXCursor parent, const char *scope) {
  TmLibclang *lib = effects->lib;
  bool is_in_function = lib->isDeclaration(parent.kind) && lib->Cursor_getNumArguments(parent) >= 0;
  if (is_in_function) {
    effects->function = text_of(lib, lib->getCursorUSR(parent));
    effects->body = cursor;
    effects->statement.kind = CXCursor_InvalidCode;
    if (lib->isCursorDefinition(parent))
      add_link(effects, mark(TM_DEFINED), tm_effect_node(effects->function, THIS));
  } else if (parent.kind == CXCursor_CompoundStmt &&
             lib->equalRanges(lib->getCursorExtent(parent), lib->getCursorExtent(effects->body))) {
    end_statement(effects);
    effects->statement = cursor;
  }
  CXCursor first = operand(lib, cursor, 0);
  switch (cursor.kind) {
  case CXCursor_ParmDecl:
    if (parent.kind == CXCursor_LambdaExpr || lib->isCursorDefinition(parent))
      add_link(effects, mark(TM_DEFINED), tm_variable_node(effects, cursor));
    break;
  case CXCursor_VarDecl:
  case CXCursor_UnexposedDecl: // one of `auto [a, b]`
    if (parent.kind == CXCursor_CXXForRangeStmt || parent.kind == CXCursor_UnexposedDecl)
      first = operand(lib, parent, 0);
    if (points(lib, cursor))
      link_to(effects, (Link){tm_variable_node(effects, cursor), ALIASED, 0},
              unwrapped(lib, first));
    break;
  case CXCursor_ReturnStmt: link_to(effects, mark(TM_RETURNED), unwrapped(lib, first)); break;
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
  case CXCursor_UnaryOperator:
    // Any other operator reads its operand first, or changes whether it can point.
    if (points(lib, cursor) == points(lib, first)) assign(effects, first, operand(lib, cursor, 1));
    break;
  case CXCursor_CStyleCastExpr:
  case CXCursor_CXXReinterpretCastExpr:
  case CXCursor_CXXFunctionalCastExpr:
    if (type_of(lib, first).kind == CXType_Pointer && !points(lib, cursor))
      link_to(effects, mark(TM_ESCAPED), first);
    break;
  case CXCursor_GCCAsmStmt: link_to(effects, mark(TM_ESCAPED), cursor); break;
  case CXCursor_CallExpr: note_call(effects, cursor, scope); break;
  default: break;
  }
}

// Lists and runs Caffe2 operators.
#pragma once

#include "values.h"

#include <algorithm>
#include <caffe2/core/operator.h>

namespace tmv {

constexpr int most_inputs = 12, most_inputs_without_schema = 6, most_outputs_without_schema = 4;

inline std::vector<std::string> operator_names(int device) {
  return (device == TMR_CUDA ? caffe2::CUDAOperatorRegistry() : caffe2::CPUOperatorRegistry())
      ->Keys();
}

// `in_place` holds, for each output, the input that it is, or -1.
inline caffe2::OperatorDef define(const std::string &name, int inputs,
                                  const std::vector<int> &in_place) {
  caffe2::OperatorDef def;
  def.set_type(name);
  for (int i = 0; i < inputs; i++) def.add_input("input" + std::to_string(i));
  for (size_t o = 0; o < in_place.size(); o++)
    def.add_output(in_place[o] < 0 ? "output" + std::to_string(o) : def.input(in_place[o]));
  return def;
}

inline void list_form(const std::string &name, int inputs, int outputs, Reply &reply) {
  const caffe2::OpSchema *schema = caffe2::OpSchemaRegistry::Schema(name);
  std::vector<int> enforced(outputs, -1);
  for (int o = 0; schema && o < outputs; o++)
    for (int i = 0; i < inputs; i++)
      if (schema->inplace_enforced(i, o)) enforced[o] = i;
  if (schema ? !schema->Verify(define(name, inputs, enforced))
             : inputs > most_inputs_without_schema || outputs > most_outputs_without_schema)
    return;
  TmDatum &form = reply.add(TM_DATUM_FORM, name);
  form.sizes[0] = inputs;
  form.sizes[1] = outputs;
  for (int o = 0; o < outputs; o++) {
    form.sizes[2 + o] = enforced[o] >= 0;
    for (int i = 0; i < inputs; i++) {
      std::vector<int> in_place = enforced;
      in_place[o] = i;
      if (!schema || schema->Verify(define(name, inputs, in_place))) form.strides[o] |= 1 << i;
    }
  }
}

inline void list_operators(const std::vector<std::string> &names, Reply &reply) {
  for (const std::string &name : names) {
    reply.add(TM_DATUM_NONE, name);
    for (int inputs = 0; inputs <= most_inputs; inputs++)
      for (int outputs = 0; outputs <= TM_MOST_OUTPUTS; outputs++)
        list_form(name, inputs, outputs, reply);
  }
}

inline void add_argument(const Argument &given, caffe2::OperatorDef &def) {
  caffe2::Argument *argument = def.add_arg();
  argument->set_name(given.value->label);
  bool list = given.value->kind == TM_DATUM_LIST;
  for (const TmDatum *item : given.items) {
    if (item->kind == TM_DATUM_TEXT) {
      list ? argument->add_strings(tm_datum_data(item)) : argument->set_s(tm_datum_data(item));
    } else if (item->dtype == TMR_DOUBLE) {
      auto real = static_cast<float>(number_of(item));
      list ? argument->add_floats(real) : argument->set_f(real);
    } else {
      auto integer = static_cast<int64_t>(number_of(item));
      list ? argument->add_ints(integer) : argument->set_i(integer);
    }
  }
}

inline void add_blob(const std::string &label, const caffe2::Blob &blob, int marks, Reply &reply) {
  if (!blob.IsType<caffe2::Tensor>()) return reply.add_tensor(label, {}, marks);
  const auto &x = blob.Get<caffe2::Tensor>();
  if (x.dtype_initialized() && x.storage_initialized())
    return reply.add_tensor(label, at::Tensor(x.UnsafeSharedInstance()), marks);
  TmDatum &value = reply.add(TM_DATUM_TENSOR, label);
  value.marks = marks | TM_MARK_UNALLOCATED;
  value.dtype = x.dtype_initialized() ? dtype_number(c10::typeMetaToScalarType(x.dtype())) : 0;
  value.rank = x.dim();
  std::copy(x.sizes().begin(), x.sizes().end(), value.sizes);
}

// The request holds the list of inputs, the list of outputs, and then the named arguments. An
// output is nothing for a fresh blob, a tensor for a used one, or the number of an input.
inline bool run_operator(const TmWire &wire, const std::vector<Argument> &arguments, Reply &reply) {
  const std::vector<const TmDatum *> &inputs = arguments[0].items, &outputs = arguments[1].items;
  std::vector<int> in_place;
  for (const TmDatum *output : outputs)
    in_place.push_back(output->kind == TM_DATUM_NUMBER ? static_cast<int>(number_of(output)) : -1);
  caffe2::OperatorDef def = define(wire.operator_name, static_cast<int>(inputs.size()), in_place);
  if (wire.device == TMR_CUDA) def.mutable_device_option()->set_device_type(caffe2::PROTO_CUDA);
  for (size_t i = 2; i < arguments.size(); i++)
    if (arguments[i].value->kind != TM_DATUM_NONE) add_argument(arguments[i], def);

  caffe2::Workspace workspace;
  Fences fences(wire.fence);
  auto fill = [&](const std::string &name, const TmDatum *value) {
    if (value->kind == TM_DATUM_TENSOR)
      caffe2::BlobSetTensor(workspace.CreateBlob(name),
                            caffe2::Tensor(make_tensor(*value, fences)));
  };
  for (int i = 0; i < def.input_size(); i++) fill(def.input(i), inputs[i]);
  for (int o = 0; o < def.output_size(); o++) fill(def.output(o), outputs[o]);
  auto op = caffe2::CreateOperator(def, &workspace);
  for (int run = 0; run <= wire.repeats; run++)
    if (!op->Run()) return false;

  for (int i = 0; i < def.input_size(); i++)
    if (!std::count(in_place.begin(), in_place.end(), i))
      add_blob(def.input(i), *workspace.GetBlob(def.input(i)), TM_MARK_INPUT, reply);
  for (int o = 0; o < def.output_size(); o++)
    add_blob("output" + std::to_string(o), *workspace.GetBlob(def.output(o)), 0, reply);
  return true;
}

} // namespace tmv

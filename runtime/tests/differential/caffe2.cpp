// Random sequences of what Caffe2 operators do to their outputs, against PyTorch 1.1's Caffe2.
#include "trace.h"

#include <caffe2/core/operator.h>

namespace differential {
namespace {

using caffe2::Tensor;
using caffe2::TypeMeta;

// Runs the body of a step as an operator with one input and one output.
class Probe final : public caffe2::Operator<caffe2::CPUContext> {
public:
  USE_OPERATOR_FUNCTIONS(caffe2::CPUContext);
  using Operator::Operator;
  bool RunOnDevice() override { return body(*this), true; }
  std::function<void(Probe &)> body;
};

Ints random_sizes(Trace &trace) {
  Ints sizes(trace.between(0, 3));
  for (int64_t &size : sizes) size = trace.one_in(12) ? 0 : trace.between(1, 3);
  trace.say(at::IntArrayRef(sizes));
  return sizes;
}

TypeMeta random_type(Trace &trace) {
  TypeMeta meta =
      trace.pick<TypeMeta>({TypeMeta::Make<float>(), TypeMeta::Make<float>(), TypeMeta::Make<int>(),
                            TypeMeta::Make<double>(), TypeMeta::Make<uint8_t>()});
  trace.say(meta.name());
  return meta;
}

void act(Trace &trace, Probe &op, Observation &seen) {
  Ints sizes = trace.one_in(3) && op.InputIsTensorType(0, caffe2::CPU) ? op.Input(0).sizes().vec()
                                                                       : random_sizes(trace);
  TypeMeta type = random_type(trace);
  at::TensorOptions on_cpu = at::device(caffe2::CPU);
  switch (trace.say(trace.between(0, 16))) {
  case 0: op.Output(0); break;
  case 1: op.Output(0)->Resize(sizes); break;
  case 2: op.Output(0)->ResizeLike(op.Input(0)); break;
  case 3: op.Output(0)->raw_mutable_data(type); break;
  case 4: op.Output(0)->mutable_data<float>(); break;
  case 5:
  case 6: op.Output(0, sizes, at::dtype(type)); break;
  case 7: op.Output(0, sizes, {}); break;
  case 8: op.Output(0)->CopyFrom(op.Input(0)); break;
  case 9:
    if (op.Input(0).dtype_initialized())
      op.OutputTensorCopyFrom(0, trace.one_in(3) ? on_cpu.dtype(type) : on_cpu, op.Input(0));
    break;
  case 10:
    caffe2::ReinitializeTensor(op.Output(0), sizes,
                               trace.one_in(8) ? at::dtype(type) : on_cpu.dtype(type));
    break;
  case 11: op.Input(0).data<float>(); break;
  case 12: op.Output(0)->Reshape(sizes); break;
  case 13:
    if (op.Input(0).dtype_initialized()) op.Output(0)->ShareData(op.Input(0));
    break;
  case 14: op.Output(0)->FreeMemory(); break;
  case 15: op.Output(0)->ShrinkTo(trace.between(0, 2)); break;
  default:
    seen.facts += c10::str(op.GetSingleArgument<int>("count", 7), op.HasArgument("other"),
                           op.GetSingleArgument<float>("scale", 1), op.IsInputOutputAlias(0, 0));
    op.GetSingleArgument<float>("count", 0);
  }
}

Tensor *tensor_in(caffe2::Blob *blob) {
  return caffe2::BlobIsTensorType(*blob, caffe2::CPU) ? blob->GetMutable<Tensor>() : nullptr;
}

uint8_t *memory_of(caffe2::Blob *blob) {
  Tensor *x = tensor_in(blob);
  return x ? static_cast<uint8_t *>(x->storage().data()) : nullptr;
}

size_t capacity(const Tensor &x) {
#ifdef ORACLE
  return x.storage().capacity();
#else
  return x.storage().nbytes();
#endif
}

// Both libraries zero fresh memory, so equal bytes show that the same memory was kept or dropped.
void observe(Trace &trace, const std::vector<caffe2::Blob *> &blobs, Observation &seen) {
  for (caffe2::Blob *blob : blobs) {
    Tensor *x = tensor_in(blob);
    seen.facts +=
        !x ? " | empty"
           : c10::str(" | ", x->sizes(), x->dtype_initialized() ? x->itemsize() : 0,
                      x->IsType<float>(), x->storage_initialized(), " of ", capacity(*x), " in ");
    for (caffe2::Blob *other : blobs)
      seen.facts += !memory_of(blob) ? "-" : memory_of(blob) == memory_of(other) ? "1" : "0";
    // Shared storage can be allocated for a smaller tensor; nothing may read this one after that.
    if (memory_of(blob) && x->nbytes() > capacity(*x)) x->FreeMemory();
    if (memory_of(blob))
      seen.values.insert(seen.values.end(), memory_of(blob), memory_of(blob) + x->nbytes());
  }
  for (caffe2::Blob *blob : blobs)
    if (memory_of(blob))
      std::generate_n(memory_of(blob), tensor_in(blob)->nbytes(),
                      [&] { return static_cast<uint8_t>(trace.between(1, 200)); });
}

int sequence(Trace &trace) {
  caffe2::Workspace workspace;
  const std::vector<std::string> names = {"a", "b", "c"};
  std::vector<caffe2::Blob *> blobs(names.size());
  for (size_t i = 0; i < names.size(); i++) blobs[i] = workspace.CreateBlob(names[i]);
  int steps = 0;
  for (; steps < 20 && !trace.failed(); steps++) {
    caffe2::OperatorDef def;
    def.add_input(trace.pick(names));
    def.add_output(trace.pick(names));
    if (trace.one_in(2)) def.add_arg()->CopyFrom(caffe2::MakeArgument<int>("count", 3));
    if (trace.one_in(2)) def.add_arg()->CopyFrom(caffe2::MakeArgument<float>("scale", 0.5F));
    Observation seen;
    Probe op(def, &workspace);
    op.body = [&](Probe &running) { act(trace, running, seen); };
    trace.attempt(
        def.input(0) + "->" + def.output(0), [&] { op.Run(); }, seen);
    observe(trace, blobs, seen);
    trace.record(seen);
  }
  return steps;
}

} // namespace
} // namespace differential

int main(int argc, char **argv) {
#ifdef ORACLE
  FLAGS_caffe2_cpu_allocator_do_zero_fill = true;
#else
  tmr_set_checking(true);
  tmr_set_poison(0);
#endif
  return differential::run(argc, argv, differential::sequence);
}

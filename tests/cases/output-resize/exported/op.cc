C10_EXPORT_CAFFE2_OP_TO_C10_CPU(Exported, "_caffe2::Exported() -> Tensor", ExportedOp)

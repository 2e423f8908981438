class ExportedOp : public Operator<CPUContext> {
  bool RunOnDevice() override {
    auto* Y = Output(0);
    Y->Resize(1); // <- unsafe: exported to c10
    return use(Y->mutable_data<float>());
  }
};

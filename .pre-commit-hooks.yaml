- id: tensormod-check
  name: tensormod check
  description: Report layout bugs and outdated uses of PyTorch and Caffe2
  entry: tensormod check
  language: python
  files: &sources \.(py|ipynb|cmake|c|cpp|cc|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|inl|ipp|tpp|hip|mm)$|(^|/)(derivatives\.yaml|CMakeLists\.txt)$
  require_serial: true

- id: tensormod-fix
  name: tensormod fix
  description: Apply the fixes that cannot change what a program does
  entry: tensormod fix
  language: python
  files: *sources
  require_serial: true

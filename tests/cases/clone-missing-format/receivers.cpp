// flags: --torch 1.4
#include <torch/torch.h>

void copies(at::Tensor x, std::vector<at::Tensor> list, c10::optional<at::Tensor> maybe) {
  x.clone();                 // <- if-strided
  x.t().clone();             // <- if-strided
  at::clone(x);              // <- if-strided
  list[0].clone();           // <- if-strided
  maybe->clone();            // <- if-strided
  at::ones({2}).clone();     // <- safe
  unknown().clone();         // <- unsafe: not certain
  x.clone(at::MemoryFormat::Preserve);
}

void others(cv::Mat image, std::shared_ptr<torch::nn::Module> module, Graph graph) {
  image.clone();
  module->clone();
  graph.clone();
  clone(graph);
  auto copy = image;
  copy.clone();
}

struct Node {
  Node *clone() const;
};

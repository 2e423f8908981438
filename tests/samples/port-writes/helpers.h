#include <ATen/ATen.h>
#include <ATen/Parallel.h>

using at::Tensor;

void fill_elsewhere(const Tensor &from, const Tensor &to);
void unread(const Tensor &to);

template <class T> void copy_one(T *from, T *to) { to[0] = from[0]; }
inline float *address(const Tensor &of) { return of.data_ptr<float>(); }
inline Tensor fresh(const Tensor &like) { return at::zeros(like.sizes(), like.options()); }
inline void take(float *&address, Tensor of) { address = of.data_ptr<float>(); }

inline Tensor kept;
inline void clear_kept() { kept.zero_(); }

struct Point { float x = 0, y = 0; };
struct Target { float *data; };
struct Arguments { void *from, *to; int count; };
inline void set(Arguments &all, Tensor from, Tensor to) { all.from = from.data_ptr(), all.to = to.data_ptr(); }
inline void run(Arguments all) { *static_cast<char *>(all.to) = *static_cast<char *>(all.from); }

class Row {
  float *data;
public:
  explicit Row(const Tensor &of) : data(of.data_ptr<float>()) {}
  float get() const { return *data; }
  void put(float value) { *data = value; }
};

// What the code under test sees of the runner. It is written in C++14 against PyTorch's public
// interface, so it serves the reference runtime and the real library alike.
#pragma once

#include "probes.h"

#include <ATen/ATen.h>
#include <string>
#include <tuple>
#include <utility>

// A tensor of the stable ABI points to one of these, which is an at::Tensor on the heap.
struct AtenTensorOpaque;

namespace tmv {

// The arguments of the current call. One that is no list has the single item 0.
bool given(int argument);
int omitted();
int count(int argument);
at::Tensor tensor(int argument, int item);
inline AtenTensorOpaque *handle(int argument, int item) {
  return reinterpret_cast<AtenTensorOpaque *>(new at::Tensor(tensor(argument, item)));
}
double number(int argument, int item);
at::Scalar scalar(int argument, int item);
at::ScalarType dtype(int argument, int item);
at::Device device(int argument, int item);
const char *text(int argument, int item);

// Results are recorded under the current label, to which `enter` adds an index.
void label(const char *name);
void enter(size_t index);
void leave();
void give_none();
void give_length(size_t length);
void give_integer(int64_t value);
void give_real(double value);
void give_text(const std::string &value);
void give_tensor(const at::Tensor &value);

struct Fallback {};
struct Preferred : Fallback {};

inline void give(const at::Tensor &value, Preferred) { give_tensor(value); }
inline void give(const std::string &value, Preferred) { give_text(value); }
inline void give(const at::Scalar &value, Fallback) {
  value.isFloatingPoint() ? give_real(value.toDouble()) : give_integer(value.toLong());
}
template <class T, std::enable_if_t<std::is_integral<T>::value || std::is_enum<T>::value, int> = 0>
void give(T value, Preferred) {
  give_integer(static_cast<int64_t>(value));
}
template <class T, std::enable_if_t<std::is_floating_point<T>::value, int> = 0>
void give(T value, Preferred) {
  give_real(static_cast<double>(value));
}
template <class T>
auto give(const T &value, Preferred)
    -> decltype(void(static_cast<AtenTensorOpaque *>(value.get()))) {
  give_tensor(*reinterpret_cast<const at::Tensor *>(value.get()));
}
template <class T> auto give(const T &value, Fallback) -> decltype(void(value.has_value())) {
  value.has_value() ? give(*value, Preferred()) : give_none();
}
template <class T> void give_item(size_t index, const T &item) {
  enter(index);
  give(item, Preferred());
  leave();
}
template <class T> auto give(const T &list, Fallback) -> decltype(void(list.begin())) {
  give_length(list.size());
  for (size_t i = 0; i < list.size(); i++) give_item(i, list[i]);
}
template <class T, size_t N> void give(const T (&list)[N], Preferred) {
  for (size_t i = 0; i < N; i++) give_item(i, list[i]);
}
template <class T, size_t... I> void give_items(const T &items, std::index_sequence<I...>) {
  give_length(sizeof...(I));
  (void)std::initializer_list<int>{(give_item(I, std::get<I>(items)), 0)...};
}
template <class... T> void give(const std::tuple<T...> &items, Preferred) {
  give_items(items, std::index_sequence_for<T...>());
}
template <class A, class B> void give(const std::pair<A, B> &items, Preferred) {
  give_items(items, std::make_index_sequence<2>());
}

template <class T> void give_as(const char *name, const T &value) {
  label(name);
  give(value, Preferred());
}

} // namespace tmv

#include "helpers.h"

void fill_elsewhere(const Tensor &from, const Tensor &to) { to.fill_(from.sum()); }

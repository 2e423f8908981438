#include "compat.h"

void launch(THCState* state, Job job, int n) {
  AT_DISPATCH_FLOATING_TYPES(job.type(), "job", [&] {});
  AT_DISPATCH_FLOATING_TYPES(next().type(), "job", [&] {}); // <- unsafe: not certain
  THCudaCheck(fill(THCCeilDiv(n, 32)));
  fill(THCRoundUp(n, 32)); // <- safe
}

#import <ATen/ATen.h>

at::Tensor encode(const at::Tensor &x, id<MTLCommandQueue> queue) {
  @autoreleasepool {
    id<MTLCommandBuffer> buffer = [queue commandBuffer];
    [buffer setLabel:@"encode"];
    return at::empty_like(x.view_as(x)); // <- if-strided
  }
}

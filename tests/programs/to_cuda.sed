# Spells a program of layouts.grammar in CUDA, on the whole file at once: sed -Ez.
s/import [^\n]*\n//g
s/@triton\.jit\ndef (\w+)\((\w+), width\):/__global__ static void \1(const float *\2, int width) {/
s/tl\.load\((\w+) \+ [^\n]*/total += \1[blockIdx.x * width + threadIdx.x]/
s/def run\(flag\):\n    /void run(bool flag) {\n    auto /
s/def (step[0-9]+)\((\w+)\):/static at::Tensor \1(at::Tensor \2) {/g
s/def launch\((\w+)\):/static void launch(at::Tensor \1) {/
s/(\w+)\[\(1,\)\]\((\w+), [^\n]*/\1<<<1, 8>>>(\2.data_ptr<float>(), \2.size(2))/
s/if flag:/if (flag) {/g
s/for _ in range\(2\):/for (int turn = 0; turn < 2; turn++) {/g
s/other =/auto other =/g

s/\[1:\]/.slice(0, 1)/g
s/\[:, 1:\]/.slice(1, 1)/g
s/\[\.\.\., 1:\]/.index({"...", Slice(1)})/g
s/\[::2\]/.slice(0, 0, 99, 2)/g
s/\[:, :, ::2\]/.index({Slice(), Slice(), Slice(None, None, 2)})/g
s/(permute|empty|ones)\(([0-9, ]+)\)/\1({\2})/g
s/\((\w+), memory_format=/(\1, \1.options(), /g
s/memory_format=|dim=//g
s/torch\.contiguous_format/at::MemoryFormat::Contiguous/g
s/torch\.float64/at::kDouble/g
s/\.float\(\)/.to(at::kFloat)/g
s/\.mT/.mT()/g
s/\.shape/.sizes()/g
s/torch\./torch::/g

# Indentation becomes braces.
s/([^{\n])\n/\1;\n/g
s/(\n {8}[^\n]*\n)( {4}\w)/\1    }\n\2/g
s/\n+(static|void|__global__|$)/\n}\n\1/g
s/^\n}\n//

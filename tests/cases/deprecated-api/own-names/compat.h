template <typename T> T THCCeilDiv(T a, T b) { return (a + b - 1) / b; }
#define THCudaCheck(status) check_status(status)
struct Job {
  at::ScalarType type() const;
};
typedef struct Context THCState;

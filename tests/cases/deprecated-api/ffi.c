#include <TH/TH.h> // <- none: must become C++

int total(THFloatTensor *input) { // <- none
  THAssert(input); // <- none: must become C++
  return 0;
}

#include <TH/TH.h>
#include <THC/THC.h> // <- safe

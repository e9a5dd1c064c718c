#pragma once

// Kernels are launched by name, so no call instantiates the templates among them. Naming them here does.
template <class... Kernels>
void instantiate(Kernels... /*kernels*/) {}

#include "cli/application.hpp"

int main(int argc, char** argv) { return static_cast<int>(gpumem::cli::run_application(argc, argv)); }

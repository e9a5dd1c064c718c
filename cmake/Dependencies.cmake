# System packages first, pinned sources otherwise.
include(FetchContent)

find_package(CUDAToolkit 12 REQUIRED)
cmake_path(SET cupti_dir NORMALIZE ${CUDAToolkit_BIN_DIR}/../extras/CUPTI) # where some installers keep it
find_package(Threads REQUIRED)

# What is fetched stays out of the install, and its headers out of the warnings.
macro(gpumem_dependency package oldest repository tag)
  FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON
                       EXCLUDE_FROM_ALL SYSTEM FIND_PACKAGE_ARGS ${oldest} CONFIG)
  FetchContent_MakeAvailable(${package})
endmacro()

gpumem_dependency(fmt 9.1 fmtlib/fmt 12.2.0)
gpumem_dependency(nlohmann_json 3.11 nlohmann/json v3.12.0)
gpumem_dependency(CLI11 2.1 CLIUtils/CLI11 v2.7.2)
if(GPUMEM_TESTS)
  gpumem_dependency(GTest 1.12 google/googletest v1.18.0)
endif()

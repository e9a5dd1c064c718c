cmake_minimum_required(VERSION 3.22)
project(gpumem VERSION 0.1.0 DESCRIPTION "GPU memory-pattern microbenchmarks" LANGUAGES CXX)

option(GPUMEM_TESTS "Build the tests" ON)
option(GPUMEM_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${GPUMEM_WERROR}>:-Werror>)

# Each folder of src/ is one library. Its arguments are what it may depend on.
function(gpumem_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(gpumem_${name} STATIC ${sources})
  target_include_directories(gpumem_${name} PUBLIC src)
  target_link_libraries(gpumem_${name} PUBLIC ${ARGN})
endfunction()

gpumem_layer(core fmt::fmt nlohmann_json::nlohmann_json)
gpumem_layer(model gpumem_core)
gpumem_layer(report gpumem_model)
gpumem_layer(cli gpumem_report)

gpumem_embed_kernels(gpumem_core kernels embedded_kernels)
set_property(SOURCE src/core/version.cpp PROPERTY COMPILE_DEFINITIONS GPUMEM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpumem_cli PRIVATE CLI11::CLI11)

add_executable(gpumem src/cli/main.cpp)
target_link_libraries(gpumem PRIVATE gpumem_cli)

if(GPUMEM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

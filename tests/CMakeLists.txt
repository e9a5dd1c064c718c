include(GoogleTest)

set(own_cache XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache) # the user's compile cache stays as it is

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../kernels)
target_link_libraries(test_support PUBLIC gpumem_cli GTest::gmock_main)
target_compile_definitions(test_support PUBLIC GPUMEM_PROGRAM="$<TARGET_FILE:gpumem>"
                                               GPUMEM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(test_support PUBLIC -O0) # optimising GoogleTest's macros triples the build time
add_dependencies(test_support gpumem)

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER host_sources EXCLUDE REGEX "/tests/gpu/")
add_executable(host_tests ${host_sources})
target_link_libraries(host_tests PRIVATE test_support)
gpumem_embed_kernels(host_tests trace/kernels trace_test_kernels PTX_ONLY)
gtest_discover_tests(host_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES ENVIRONMENT ${own_cache})

add_test(NAME Install.RunsWhereverItIsPut
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})

add_library(fake_driver SHARED cli/fake_driver/libcuda.cpp)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake_driver)
target_compile_definitions(host_tests PRIVATE GPUMEM_FAKE_DRIVER_DIR="$<TARGET_FILE_DIR:fake_driver>")
add_dependencies(host_tests fake_driver)

file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*_test.cpp)
add_executable(gpu_tests ${gpu_sources})
target_link_libraries(gpu_tests PRIVATE test_support)
gtest_discover_tests(gpu_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu RESOURCE_LOCK card ENVIRONMENT ${own_cache})
target_compile_definitions(host_tests PRIVATE GPUMEM_GPU_TESTS="$<TARGET_FILE:gpu_tests>")
add_dependencies(host_tests gpu_tests)

if(GPUMEM_SANITIZE)
  target_compile_options(fake_driver PRIVATE -fno-sanitize=function) # it says int for CUresult

  # Coverage steers a fuzzer. The interpreter goes without, since it would slow every test.
  foreach(layer util experiment results ptx model compile compare report suites config engine)
    target_compile_options(gpumem_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  file(GLOB decoder ../src/trace/decode/*.cpp)
  set_property(SOURCE ${decoder} TARGET_DIRECTORY gpumem_trace PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  file(GLOB harnesses CONFIGURE_DEPENDS fuzz/*.cpp)
  foreach(harness IN LISTS harnesses)
    cmake_path(GET harness STEM name)
    add_executable(fuzz_${name} ${harness})
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${name} PRIVATE gpumem_cli -fsanitize=fuzzer)
  endforeach()
endif()

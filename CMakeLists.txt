cmake_minimum_required(VERSION 3.20)
project(phytospec LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(MSVC)
  message(FATAL_ERROR "phytospec needs GCC or Clang. On Windows, set CXX=clang++ and CMAKE_GENERATOR=Ninja.")
endif()

include_directories(cpp)
add_compile_options(-Wall -Wextra -fno-math-errno -ffp-contract=fast)

set(PHYTOSPEC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PHYTOSPEC_SANITIZE)
  add_compile_options(-fsanitize=${PHYTOSPEC_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=${PHYTOSPEC_SANITIZE})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER sources EXCLUDE REGEX "_set.cpp$") # Built below, once for each instruction set.
# NO_EXTRAS keeps link-time optimisation from mixing the instruction sets.
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE Threads::Threads)

# With jaxlib's headers, training on a CPU uses our convolution. Without them, it uses XLA's.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0])"
  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS "${jaxlib}/include/xla/ffi/api/ffi.h")
  target_include_directories(_core SYSTEM PRIVATE "${jaxlib}/include")
  target_compile_definitions(_core PRIVATE PHYTOSPEC_XLA)
endif()

if(WIN32)
  target_compile_definitions(_core PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
  # Clang's own library holds the test of the processor, and Windows does not link it by default.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} --rtlib=compiler-rt --print-libgcc-file-name
    OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_link_libraries(_core PRIVATE "${builtins}")
endif()

# The linker keeps the first copy of an inline function, so add the sets from oldest to newest.
function(add_instruction_set name)
  add_library(${name} OBJECT cpp/simd/kernel_set.cpp cpp/simd/convolution_set.cpp)
  target_compile_definitions(${name} PRIVATE PHYTOSPEC_ISA=${name})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(_core PRIVATE ${name})
endfunction()

# SSE2 on x86-64 and NEON on Arm.
add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx2 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  target_compile_definitions(_core PRIVATE PHYTOSPEC_X86)
endif()

install(TARGETS _core DESTINATION phytospec)

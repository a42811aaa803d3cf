# The two libraries alone, for FetchContent or add_subdirectory. They need only libc.
cmake_minimum_required(VERSION 3.14)
project(fastclock VERSION 0.5.0 LANGUAGES C)

get_filename_component(fastclock_root "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
find_package(Threads REQUIRED)

add_library(fastclock-client STATIC "${fastclock_root}/client/amalgamation.c")
add_library(fastclock::client ALIAS fastclock-client)
add_library(fastclock::client_static ALIAS fastclock-client)
target_include_directories(fastclock-client SYSTEM PUBLIC "${fastclock_root}/include")
target_include_directories(fastclock-client PRIVATE "${fastclock_root}")
target_link_libraries(fastclock-client PUBLIC Threads::Threads)
set_target_properties(fastclock-client PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)
# It exports nothing, so that it never mixes with another copy in the process.
target_compile_definitions(fastclock-client PRIVATE FASTCLOCK_EXPORT=)
# With no daemon every read takes the library's slow path, so it is optimised in any kind of build.
target_compile_options(fastclock-client PRIVATE -O2)
# With a section for each function, --gc-sections leaves out whatever a program does not call.
target_compile_options(fastclock-client PRIVATE -ffunction-sections -fdata-sections)

add_library(fastclock-embedded STATIC EXCLUDE_FROM_ALL "${fastclock_root}/embedded/amalgamation.c")
add_library(fastclock::embedded ALIAS fastclock-embedded)
target_include_directories(fastclock-embedded PRIVATE "${fastclock_root}")
target_link_libraries(fastclock-embedded PUBLIC fastclock-client m)
set_target_properties(fastclock-embedded PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON)
target_compile_options(fastclock-embedded PRIVATE -O2 -ffunction-sections -fdata-sections)

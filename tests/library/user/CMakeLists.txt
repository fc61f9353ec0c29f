# A project that knows warpwise only as an installed package.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES C)
find_package(warpwise 0.1 REQUIRED)
include_directories(${CUDA_INCLUDE})

add_executable(with_shared transpose.c)
target_link_libraries(with_shared warpwise::warpwise ${CUDA_RUNTIME})
add_executable(with_static transpose.c)
target_link_libraries(with_static warpwise::static)

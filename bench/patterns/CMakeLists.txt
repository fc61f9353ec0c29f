# The program behind `warpwise bench`. Its static CUDA runtime reaches the real driver, never the stand-in beside it.
add_executable(warpwise-bench main.c patterns.cu)
warpwise_set_up_target(warpwise-bench)
target_link_libraries(warpwise-bench warpwise::static)
set_target_properties(warpwise-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPWISE_PRIVATE_DIR})

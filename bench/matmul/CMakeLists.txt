# Needs cuBLAS, the peer, so it is built only on request.
add_executable(warpwise-matmul-bench EXCLUDE_FROM_ALL main.cu)
warpwise_set_up_target(warpwise-matmul-bench)
target_link_libraries(warpwise-matmul-bench warpwise::static cublas m)

add_executable(warpwise-host-time EXCLUDE_FROM_ALL host_time.cu)
warpwise_set_up_target(warpwise-host-time)
target_link_libraries(warpwise-host-time warpwise::static)

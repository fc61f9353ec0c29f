add_library(library_test_support STATIC layouts.c reference.c)
warpwise_set_up_target(library_test_support)
target_include_directories(library_test_support PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(library_test_support PUBLIC cmocka m)

# These need a device. test_library.py runs them on the GPU if there is one, and on the engine.
foreach(name properties)
    add_executable(library_${name} test_${name}.c)
    warpwise_set_up_target(library_${name})
    target_link_libraries(library_${name} library_test_support warpwise::warpwise ${WARPWISE_CUDART})
endforeach()

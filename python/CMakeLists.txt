# One build serves Python 3.10 and later. The build folder's python/ holds an importable copy of the package.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(python_objects OBJECT native/module.c native/streams.c native/view.c)
warpwise_set_up_target(python_objects)
target_compile_definitions(python_objects PRIVATE Py_LIMITED_API=0x030A0000)
target_include_directories(python_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(python_objects PRIVATE Python::Module)

function(add_python_package target folder)
    add_library(${target} MODULE $<TARGET_OBJECTS:python_objects>)
    warpwise_set_up_target(${target})
    target_link_libraries(${target} ${ARGN})
    set_target_properties(${target} PROPERTIES
        PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${folder})
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpwise warpwise/*.py)
    foreach(source ${sources})
        configure_file(warpwise/${source} ${folder}/${source} COPYONLY)
    endforeach()
endfunction()

# With the CUDA runtime inside, the module does not depend on which runtime a framework has loaded.
add_python_package(python_module ${CMAKE_CURRENT_BINARY_DIR}/warpwise warpwise::static)
target_link_options(python_module PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
    install(TARGETS python_module DESTINATION .)
else()
    # The tests' copy uses the shared runtime, which `warpwise exec` can stand in for.
    add_python_package(python_module_for_engine ${CMAKE_CURRENT_BINARY_DIR}/engine/warpwise
        warpwise::warpwise ${WARPWISE_CUDART})
endif()

# STAGE_WHAT.c is a cmocka program that links the library ww_STAGE.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    string(REGEX MATCH "^[a-z]+" stage ${name})
    add_executable(test_${name} ${source})
    target_link_libraries(test_${name} ww_${stage} cmocka)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
endforeach()
